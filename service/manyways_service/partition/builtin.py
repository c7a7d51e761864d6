from collections import Counter
from collections.abc import Mapping
from statistics import median
from typing import ClassVar, Literal

from manyways_service.notation.formulas import has_formula
from manyways_service.partition.base import Candidates, Partition, Partitioner, join_above
from manyways_service.partition.terms import containment, name_clusters, own_terms, terms_in
from manyways_service.records import Runtime

TextKind = Literal["short", "math", "prose"]

# From benchmarks/fit_builtin.py; docs/benchmarks.md credits the data.
THRESHOLDS: Mapping[TextKind, float] = {"short": 0.38, "math": 0.52, "prose": 0.44}

_SHORT_CHARACTERS = 160
_FEWEST_TERMS = 5


class Builtin(Partitioner):
    """Our approximation of the papers' partitioners: shared terms, or embeddings for short texts."""

    name: ClassVar[str] = "builtin"

    def needs_embeddings(self, group: Candidates) -> bool:
        return _is_short(group)

    async def partition(self, group: Candidates, runtime: Runtime) -> Partition:
        return await runtime.compute(_partition, group)


def _partition(group: Candidates) -> Partition:
    evidence = Evidence(group)
    labels = evidence.labels(THRESHOLDS[evidence.kind])
    return Partition(labels, name_clusters(evidence.terms, labels))


class Evidence:
    """All that the clusters depend on, but for the threshold."""

    def __init__(self, group: Candidates) -> None:
        self.terms = own_terms(group)
        self._texts = [rollout.substance for rollout in group.rollouts]
        with_formula = [has_formula(r.substance.replace(f"boxed{{{r.answer}}}", "")) for r in group.rollouts]
        is_math = 2 * sum(with_formula) >= len(with_formula)
        self.kind: TextKind = "short" if _is_short(group) else "math" if is_math else "prose"
        # Skipping the work is no strategy, and its few terms would link every cluster that has them.
        fewest_terms = 1 if self.kind == "short" else _FEWEST_TERMS
        shows_work = [
            len(own - terms_in(rollout.answer or "")) >= fewest_terms and (formula or not is_math)
            for rollout, own, formula in zip(group.rollouts, self.terms, with_formula, strict=True)
        ]
        if self.kind == "short" and 2 * sum(shows_work) < len(shows_work):
            shows_work = [True] * len(shows_work)  # The task asks for bare answers.
        self._compared = [index for index, shows in enumerate(shows_work) if shows]
        if self.kind == "short":
            assert group.embeddings is not None
            self._similarities = group.embeddings[self._compared] @ group.embeddings[self._compared].T
        elif self._compared:
            self._similarities = containment([self.terms[index] for index in self._compared])

    def labels(self, threshold: float) -> list[int]:
        if not self._compared:
            return [0] * len(self._texts)
        found = dict(zip(self._compared, join_above(self._similarities, threshold), strict=True))
        sizes = Counter(found.values())
        # The rest join the largest cluster. Ties go by text, not position, so that order is irrelevant.
        largest = found[min(found, key=lambda index: (-sizes[found[index]], self._texts[index]))]
        return [found.get(index, largest) for index in range(len(self._texts))]


def _is_short(group: Candidates) -> bool:
    return median(len(rollout.substance) for rollout in group.rollouts) < _SHORT_CHARACTERS
