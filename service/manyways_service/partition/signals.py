"""How alike each pair of responses is, in several ways. A larger signal means more alike."""

import re
from collections.abc import Callable, Hashable, Sequence, Set
from itertools import pairwise
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from manyways_service.calibration import TextKind
from manyways_service.notation.terms import frequencies, numbers_in, stems_in, symbols_in
from manyways_service.records import Floats, Rollout

Term = TypeVar("Term", bound=Hashable)

_NOTATION = re.compile(
    r"\d+(?:\.\d+)?|\\(?!frac|text|boxed)[a-z]+|[-+*×·^=!<>]"
    r"|(?<![a-zA-Z\\])(?!(?i:is|of|or|to|in|on|at|by|if|it|be|as|an|no|so|we|us"
    r"|a)\b)[a-zA-Z]{1,2}(?![a-zA-Z])"
)
_TIMES = dict.fromkeys((r"\cdot", r"\times", "×", "·"), "*")


class _Overlap:
    def __init__(self, sets: Sequence[Set[Term]], weight: Callable[[Term], float] = lambda _: 1.0) -> None:
        # Sorted, so that sums are taken in the same order in every process.
        columns = {term: at for at, term in enumerate(sorted(set().union(*sets), key=repr))}
        indices = np.array(
            [at for own in sets for at in sorted(map(columns.__getitem__, own))], dtype=np.int64
        )
        roots = np.sqrt([weight(term) for term in columns])
        starts = np.cumsum([0, *map(len, sets)])
        rows = csr_array((roots[indices], indices, starts), shape=(len(sets), len(columns) + 1))
        self._shared: Floats = (rows @ rows.T).toarray()
        self._sizes = np.diag(self._shared)
        self._smaller: Floats = np.minimum.outer(self._sizes, self._sizes)

    def containment(self) -> Floats:
        """The share of the smaller set that is in the larger, so that saying more is not differing."""
        return (self._shared + 0.5) / (self._smaller + 1)

    def cosine(self) -> Floats:
        cosines: Floats = (self._shared + 0.5) / (np.sqrt(np.outer(self._sizes, self._sizes)) + 1)
        return cosines

    def lack_of_own(self) -> Floats:
        """Falls with the number of terms that even the smaller set has to itself."""
        logs: Floats = -np.log1p(np.maximum(self._smaller - self._shared, 0))
        return logs / 5


def signals(
    kind: TextKind,
    prompt: str,
    rollouts: Sequence[Rollout],
    embeddings: Floats | None,
    prompt_embedding: Floats | None,
) -> dict[str, Floats]:
    asked = stems_in(prompt)
    given, given_phrases = set(asked), set(pairwise(asked))
    stems = [stems_in(rollout.substance) for rollout in rollouts]
    words = [set(own) - given for own in stems]
    if kind == "worked":
        phrases = [set(pairwise(own)) - given_phrases for own in stems]
        return {
            "words": _Overlap(words, frequencies("math").rarity).containment(),
            "phrases": _Overlap(phrases).containment(),
            **_mathematics(prompt, rollouts),
        }
    rare = _Overlap(words, lambda stem: frequencies("prose").rarity(stem) ** 2 / 10)
    if kind == "prose":
        return {"rare_words": rare.containment(), "rare_words_both_ways": np.sqrt(rare.cosine())}
    assert embeddings is not None
    beyond = embeddings
    if prompt_embedding is not None:  # Replies to one prompt all point its way.
        beyond = embeddings - np.outer(embeddings @ prompt_embedding, prompt_embedding)
        beyond = beyond / np.maximum(np.linalg.norm(beyond, axis=1, keepdims=True), 1e-3)
    return {
        "meaning": embeddings @ embeddings.T,
        "meaning_beyond_prompt": beyond @ beyond.T,
        "rare_words": rare.containment(),
    }


def _mathematics(prompt: str, rollouts: Sequence[Rollout]) -> dict[str, Floats]:
    numbers, symbols = numbers_in(prompt), symbols_in(prompt)
    values = [numbers_in(r.substance) - numbers - numbers_in(r.answer or "") for r in rollouts]
    # Every variable is renamed alike, so that the choice of letters makes no difference.
    notation = [
        ["v" if t.isalpha() else _TIMES.get(t, t) for t in _NOTATION.findall(r.substance)] for r in rollouts
    ]
    return {
        "values": _Overlap(values, lambda number: min(len(number), 3)).containment(),
        "order_of_values": _Overlap(
            [set(pairwise(t for t in own if t[0].isdigit())) for own in notation]
        ).containment(),
        "symbols": _Overlap([_renamed(symbols_in(r.substance) - symbols) for r in rollouts]).containment(),
        "shared_formulas": _Overlap(
            [set(zip(t, t[1:], t[2:], strict=False)) for t in notation]
        ).lack_of_own(),
    }


def _renamed(symbols: set[str]) -> set[str]:
    """Commands stay; letters count only by how many there are."""
    commands = {symbol for symbol in symbols if symbol.startswith("\\")}
    return commands | {str(place) for place in range(len(symbols - commands))}
