"""All that `builtin` knows about a group before it applies its weights."""

from collections import Counter
from statistics import median
from typing import Literal

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import expit

from manyways_service.calibration import PairModel, TextKind
from manyways_service.notation.formulas import has_formula
from manyways_service.notation.techniques import techniques_in
from manyways_service.notation.terms import numbers_in, stems_and_numbers, stems_in
from manyways_service.partition.base import Candidates
from manyways_service.partition.signals import meaning, sentence_likeness, signals
from manyways_service.records import Floats, Rollout, Runtime
from manyways_service.vectors import unit_rows

_SHORT_CHARACTERS = 160
_LONG_CHARACTERS = 4000
# Outside this range, the sentences of labelled pairs hardly ever overturned their words.
_DOUBTFUL_OVERLAP = (0.25, 0.6)
_MOST_SENTENCES = 64
_FEWEST_TERMS = 5
_PROMPT_CHARACTERS = 1000


def text_kind(group: Candidates) -> TextKind:
    # Bare answers have no vote, or a policy could use them to have its group judged by looser rules.
    voters = [rollout for rollout in group.rollouts if not _is_bare(rollout)]
    if voters and 2 * sum(map(_has_working, voters)) >= len(voters):
        return "worked"
    return "short" if median(len(r.substance) for r in group.rollouts) < _SHORT_CHARACTERS else "prose"


async def gather_evidence(group: Candidates, runtime: Runtime) -> "Evidence":
    evidence = await runtime.read(Evidence, group)
    await add_meaning(evidence, group, runtime)
    return evidence


async def add_meaning(evidence: "Evidence", group: Candidates, runtime: Runtime) -> None:
    """The signals that come from embeddings, for the kinds that have any."""
    if not evidence.needs_meaning:
        return
    texts = [group.rollouts[at].substance for at in evidence.compared]
    if evidence.kind == "close_prose":
        evidence.signals["sentences"] = await _sentence_signal(group.prompt, texts, runtime)
    elif group.embeddings_are_supplied and group.embeddings is not None:
        evidence.signals |= await runtime.compute(meaning, group.embeddings[evidence.compared], None)
    else:
        # Not the group's own embeddings, which may be static: the weights were fitted to the transformer.
        embeddings = unit_rows([item.vector for item in await runtime.embed(texts)])
        evidence.signals |= await runtime.compute(
            meaning, embeddings, await _direction(group.prompt, runtime)
        )


def _is_close_prose(group: Candidates, evidence: "Evidence") -> bool:
    """Open-ended text whose words leave a doubt, and that is short enough to embed."""
    if evidence.kind != "prose" or not evidence.signals:
        return False
    shared = evidence.signals["rare_words"][np.triu_indices(len(evidence.compared), 1)]
    return (
        bool(np.any((shared > _DOUBTFUL_OVERLAP[0]) & (shared < _DOUBTFUL_OVERLAP[1])))
        and median(len(rollout.substance) for rollout in group.rollouts) < _LONG_CHARACTERS
        and 2 * sum(rollout.marker in ("box", "tag") for rollout in group.rollouts) < len(group.rollouts)
    )


async def _direction(prompt: str, runtime: Runtime) -> Floats | None:
    if not prompt.strip():
        return None
    (embedded,) = await runtime.embed([prompt[-_PROMPT_CHARACTERS:]])
    return embedded.vector.astype(np.float64)


async def _sentence_signal(prompt: str, texts: list[str], runtime: Runtime) -> Floats:
    # The reduction leaves a sentence a line.
    sentences = [list(filter(str.strip, text.split("\n")))[:_MOST_SENTENCES] for text in texts]
    embedded = await runtime.embed([sentence for own in sentences for sentence in own])
    direction = await _direction(prompt, runtime)
    return await runtime.compute(
        lambda: sentence_likeness(
            np.array([item.vector for item in embedded], np.float64), list(map(len, sentences)), direction
        )
    )


class Evidence:
    """Building one reads the texts. `add_meaning` completes it."""

    def __init__(self, group: Candidates) -> None:
        self.kind = kind = text_kind(group)
        texts = [rollout.substance for rollout in group.rollouts]
        shown = _who_shows_work(group, kind)
        # Each text once and in sorted order, so that neither copies nor the order of the group break ties.
        firsts = {texts[at]: at for at in shown}
        self.compared = [firsts[text] for text in sorted(firsts)]
        """The responses that `signals` are about."""
        places = {texts[at]: place for place, at in enumerate(self.compared)}
        self._places = [places.get(text) for text in texts]
        rollouts = [group.rollouts[at] for at in self.compared]
        self.signals = signals(kind, group.prompt, rollouts) if len(rollouts) > 1 else {}
        if _is_close_prose(group, self):
            self.kind = "close_prose"

    @property
    def needs_meaning(self) -> bool:
        return self.kind in ("short", "close_prose") and len(self.compared) > 1

    def differences(self, model: PairModel) -> Floats:
        """For each pair of `compared`, the probability that their strategies differ."""
        total = np.full((len(self.compared),) * 2, model.intercept)
        for name, weight in model.weights.items():
            total += weight * self.signals[name]
        return np.asarray(expit(total))

    def merges(self, model: PairModel) -> Floats:
        if len(self.compared) < 2:
            return np.zeros((0, 4))
        # By averages, one odd pair neither joins two strategies nor splits one. But short texts with one
        # meaning vary so much that they are better joined through chains.
        method: Literal["single", "average"] = "single" if self.kind == "short" else "average"
        return np.asarray(linkage(self.differences(model)[np.triu_indices(len(self.compared), 1)], method))

    def splits(self, model: PairModel, share_of_threshold: float) -> bool:
        return bool(self.merges(model)[:, 2].max(initial=0) > share_of_threshold * model.threshold)

    def labels(self, merges: Floats, threshold: float) -> list[int]:
        # Most groups have one strategy, and SciPy's checks of its input would take longer than all the rest.
        if merges[:, 2].max(initial=0) <= threshold:
            return [0] * len(self._places)
        found = fcluster(merges, threshold, "distance").tolist()
        sizes = Counter(found[place] for place in self._places if place is not None)
        largest = max(found, key=sizes.__getitem__)
        return [largest if place is None else found[place] for place in self._places]

    def explanations(self, model: PairModel, labels: list[int]) -> list[str | None]:
        """For each response that is split off: how it compares with the nearest other cluster."""
        if len(set(labels)) == 1:
            return [None] * len(labels)
        own_labels, differences = np.array([labels[at] for at in self.compared]), self.differences(model)
        clusters = list(dict.fromkeys(own_labels))
        members = np.equal.outer(clusters, own_labels)
        shares = members / members.sum(axis=1, keepdims=True)
        between = shares @ differences @ shares.T
        np.fill_diagonal(between, np.inf)
        texts = {}
        for label, own, other in zip(clusters, members, members[between.argmin(axis=1)], strict=True):
            nearest = np.ix_(own, other)
            likeness = ", ".join(
                f"{name} {self.signals[name][nearest].mean():.2f}"
                for name, used in model.weights.items()
                if used
            )
            texts[label] = (
                f"Differs from the nearest cluster with probability {differences[nearest].mean():.2f}, "
                f"above {model.threshold:.2f}. Likeness as {self.kind} text: {likeness}."
            )
        return [texts[label] for label in labels]


def _is_bare(rollout: Rollout) -> bool:
    """A marked answer and hardly anything else, or nothing at all."""
    if not rollout.substance:
        return True
    if not rollout.marker or _has_working(rollout):
        return False
    return len(set(stems_in(rollout.substance)) - set(stems_in(rollout.answer or ""))) < 2


def _has_working(rollout: Rollout) -> bool:
    return has_formula(rollout.substance.replace(f"\\boxed{{{rollout.answer}}}", "0"))


def _who_shows_work(group: Candidates, kind: TextKind) -> list[int]:
    """The rest join the largest cluster: skipping the work is no strategy."""
    given = {*stems_in(group.prompt), *numbers_in(group.prompt)}

    def shows_work(rollout: Rollout) -> bool:
        text, answer = rollout.substance, rollout.answer or ""
        known = given | {*stems_in(answer), *numbers_in(answer)}
        own: set[str] = set()
        for line in text.split("\n"):
            own |= frozenset.union(*stems_and_numbers(line)) - known
            if len(own) >= _FEWEST_TERMS:  # The rest of a long text cannot change the outcome.
                break
        if kind == "worked":
            return _has_working(rollout) and (len(own) > 1 or bool(own and techniques_in(text)))
        return len(own) >= (1 if kind == "short" else _FEWEST_TERMS)

    shown = [at for at, rollout in enumerate(group.rollouts) if shows_work(rollout)]
    is_marked = any(rollout.marker for rollout in group.rollouts)
    # A task may ask for bare answers, or for one-liners that are all filler words.
    return (
        list(range(len(group.rollouts)))
        if kind == "short" and (not is_marked or 2 * len(shown) < len(group.rollouts))
        else shown
    )
