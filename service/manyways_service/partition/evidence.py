"""All that `builtin` knows about a group before it applies its weights."""

from collections import Counter
from statistics import median
from typing import Literal

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import expit

from manyways_service.calibration import PairModel, TextKind
from manyways_service.notation.formulas import has_formula
from manyways_service.notation.terms import numbers_in, stems_in
from manyways_service.partition.base import Candidates
from manyways_service.partition.signals import signals
from manyways_service.records import Floats, Rollout, Runtime

_SHORT_CHARACTERS = 160
_FEWEST_TERMS = 5
_PROMPT_CHARACTERS = 1000


def text_kind(group: Candidates) -> TextKind:
    if 2 * sum(map(_has_working, group.rollouts)) >= len(group.rollouts):
        return "worked"
    return "short" if median(len(r.substance) for r in group.rollouts) < _SHORT_CHARACTERS else "prose"


async def gather_evidence(group: Candidates, runtime: Runtime) -> "Evidence":
    kind, direction = await runtime.compute(text_kind, group), None
    if kind == "short" and group.prompt.strip() and not group.embeddings_are_supplied:
        (embedded,) = await runtime.embed([group.prompt[-_PROMPT_CHARACTERS:]])
        direction = embedded.vector.astype(np.float64)
    return await runtime.compute(Evidence, group, kind, direction)


class Evidence:
    def __init__(self, group: Candidates, kind: TextKind, prompt_embedding: Floats | None) -> None:
        self.kind = kind
        texts = [rollout.substance for rollout in group.rollouts]
        shown = _who_shows_work(group, kind)
        # Each text once and in sorted order, so that neither copies nor the order of the group break ties.
        firsts = {texts[at]: at for at in shown}
        self.compared = [firsts[text] for text in sorted(firsts)]
        """The responses that `signals` are about."""
        places = {texts[at]: place for place, at in enumerate(self.compared)}
        self._places = [places.get(text) for text in texts]
        embeddings = None if group.embeddings is None else group.embeddings[self.compared]
        rollouts = [group.rollouts[at] for at in self.compared]
        self.signals = (
            signals(kind, group.prompt, rollouts, embeddings, prompt_embedding) if len(rollouts) > 1 else {}
        )

    def differences(self, model: PairModel) -> Floats:
        """For each pair of `compared`, the probability that their strategies differ."""
        total = np.full((len(self.compared),) * 2, model.intercept)
        for name, signal in self.signals.items():
            total += model.weights[name] * signal
        return np.asarray(expit(total))

    def merges(self, model: PairModel) -> Floats:
        if len(self.compared) < 2:
            return np.zeros((0, 4))
        # By averages, one odd pair neither joins two strategies nor splits one. But short texts with one
        # meaning vary so much that they are better joined through chains.
        method: Literal["single", "average"] = "single" if self.kind == "short" else "average"
        return np.asarray(linkage(self.differences(model)[np.triu_indices(len(self.compared), 1)], method))

    def labels(self, merges: Floats, threshold: float) -> list[int]:
        if not len(merges):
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
        texts = {}
        for label in set(labels):
            blocks = [
                np.ix_(own_labels == label, own_labels == other)
                for other in dict.fromkeys(own_labels)
                if other != label
            ]
            nearest = min(blocks, key=lambda block: differences[block].mean())
            likeness = ", ".join(
                f"{name} {signal[nearest].mean():.2f}" for name, signal in self.signals.items()
            )
            texts[label] = (
                f"Differs from the nearest cluster with probability {differences[nearest].mean():.2f}, "
                f"above {model.threshold:.2f}. Likeness as {self.kind} text: {likeness}."
            )
        return [texts[label] for label in labels]


def _has_working(rollout: Rollout) -> bool:
    return has_formula(rollout.substance.replace(f"boxed{{{rollout.answer}}}", ""))


def _who_shows_work(group: Candidates, kind: TextKind) -> list[int]:
    """The rest join the largest cluster: skipping the work is no strategy."""
    given = {*stems_in(group.prompt), *numbers_in(group.prompt)}

    def shows_work(rollout: Rollout) -> bool:
        text, answer = rollout.substance, rollout.answer or ""
        own = {*stems_in(text), *numbers_in(text)} - given - {*stems_in(answer), *numbers_in(answer)}
        if kind == "worked":
            return _has_working(rollout) and len(own) > 1
        return len(own) >= (1 if kind == "short" else _FEWEST_TERMS)

    shown = [at for at, rollout in enumerate(group.rollouts) if shows_work(rollout)]
    is_marked = any(rollout.marker for rollout in group.rollouts)
    # A task may ask for bare answers, or for one-liners that are all filler words.
    return (
        list(range(len(group.rollouts)))
        if kind == "short" and (not is_marked or 2 * len(shown) < len(group.rollouts))
        else shown
    )
