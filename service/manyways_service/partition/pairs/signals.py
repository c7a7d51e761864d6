"""How alike each pair of responses is, in several ways. A larger signal means more alike."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from manyways_service.notation.techniques import techniques_in
from manyways_service.notation.terms import frequencies, numbers_in, stems_in, symbols_in
from manyways_service.notation.unicode import as_latex
from manyways_service.partition.pairs.calibration import TextKind
from manyways_service.partition.pairs.overlap import Overlap
from manyways_service.records import Floats, Rollout

_NOTATION = re.compile(
    r"\d+(?:\.\d+)?|\\(?!frac|text|boxed)[a-z]+|[-+*^=!<>]"
    r"|(?<![a-zA-Z\\])(?!(?i:is|of|or|to|in|on|at|by|if|it|be|as|an|no|so|we|us"
    r"|a)\b)[a-zA-Z]{1,2}(?![a-zA-Z])"
)
_TIMES = dict.fromkeys((r"\cdot", r"\times"), "*")
_USUAL_GAP = 0.3


def signals(kind: TextKind, prompt: str, rollouts: Sequence[Rollout]) -> dict[str, Floats]:
    asked = stems_in(prompt)
    given, given_phrases = set(asked), set(pairwise(asked))
    stems = [stems_in(rollout.substance) for rollout in rollouts]
    words = [set(own) - given for own in stems]
    if kind == "worked":
        phrases = [set(pairwise(own)) - given_phrases for own in stems]
        overlaps = {
            "words": Overlap(words, frequencies("math").rarity).containment(),
            "phrases": Overlap(phrases).containment(),
            **_mathematics(prompt, rollouts),
        }
        named = techniques_in(prompt)
        return overlaps | {
            "techniques": Overlap([techniques_in(r.substance) - named for r in rollouts]).lack_of_own(),
            "neighbours": _same_neighbours(np.sum(list(overlaps.values()), axis=0)),
        }
    rare = Overlap(words, lambda stem: frequencies("prose").rarity(stem) ** 2 / 10)
    if kind == "prose":
        return {"rare_words": rare.containment(), "rare_words_both_ways": np.sqrt(rare.cosine())}
    return {"rare_words": rare.containment()}


def meaning(embeddings: Floats, prompt_embedding: Floats | None) -> dict[str, Floats]:
    beyond = _beyond(embeddings, prompt_embedding)
    return {"meaning": embeddings @ embeddings.T, "meaning_beyond_prompt": beyond @ beyond.T}


def sentence_likeness(sentences: Floats, counts: Sequence[int], prompt_embedding: Floats | None) -> Floats:
    """How well one text's sentences are each matched in the other, whichever way round is better."""
    beyond, starts = _beyond(sentences, prompt_embedding), np.cumsum([0, *counts])
    matched = np.array(
        [
            np.maximum.reduceat(beyond[a:b] @ beyond.T, starts[:-1], axis=1).mean(0)
            for a, b in pairwise(starts)
        ]
    )
    return np.asarray(np.maximum(matched, matched.T))


def _beyond(embeddings: Floats, prompt_embedding: Floats | None) -> Floats:
    """Without the prompt's direction, since replies to one prompt all point its way."""
    if prompt_embedding is None:
        return embeddings
    rest = embeddings - np.outer(embeddings @ prompt_embedding, prompt_embedding)
    return np.asarray(rest / np.maximum(np.linalg.norm(rest, axis=1, keepdims=True), 1e-3))


def _same_neighbours(likeness: Floats) -> Floats:
    """Two solutions of one strategy resemble each third one equally, however they are worded."""
    others = likeness - np.diag(np.diag(likeness))
    squares = (others**2).sum(1)
    gaps = np.add.outer(squares, squares) - 2 * others @ others.T - 2 * others**2
    # One usual gap is counted in, which is all that a group of two has.
    mean_gaps: Floats = (np.maximum(gaps, 0) + _USUAL_GAP**2) / (len(likeness) - 1)
    return -np.sqrt(mean_gaps)


def _mathematics(prompt: str, rollouts: Sequence[Rollout]) -> dict[str, Floats]:
    numbers, symbols = numbers_in(as_latex(prompt)), symbols_in(as_latex(prompt))
    texts = [as_latex(rollout.substance) for rollout in rollouts]
    answers = [numbers_in(as_latex(rollout.answer or "")) for rollout in rollouts]
    values = [numbers_in(text) - numbers - answer for text, answer in zip(texts, answers, strict=True)]
    # Every variable is renamed alike, so that the choice of letters makes no difference.
    notation = [["v" if t.isalpha() else _TIMES.get(t, t) for t in _NOTATION.findall(text)] for text in texts]
    return {
        "values": Overlap(values, lambda number: min(len(number), 3)).containment(),
        "order_of_values": Overlap(
            [set(pairwise(t for t in own if t[0].isdigit())) for own in notation]
        ).containment(),
        "symbols": Overlap([_renamed(symbols_in(text) - symbols) for text in texts]).containment(),
        "shared_formulas": Overlap([set(zip(t, t[1:], t[2:], strict=False)) for t in notation]).lack_of_own(),
    }


def _renamed(symbols: set[str]) -> set[str]:
    """Commands stay; letters count only by how many there are."""
    commands = {symbol for symbol in symbols if symbol.startswith("\\")}
    return commands | {str(place) for place in range(len(symbols - commands))}
