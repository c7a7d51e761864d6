"""What a method takes and gives. Each is a pure float64 function of its parameters and one group."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from manyways_service.records import Flags, Floats, Integers
from manyways_service.registry import Component

COLLAPSE_BELOW = 0.5


@dataclass(frozen=True)
class Outcomes:
    """A group of n responses. `clusters`, `embeddings` and `formulas` go on past n, with its history."""

    base_rewards: Floats
    correct: Flags
    clusters: Integers | None = None
    embeddings: Floats | None = None
    """Unit rows."""
    formulas: Sequence[frozenset[str]] | None = None

    @property
    def size(self) -> int:
        return len(self.base_rewards)

    def cluster_sizes(self) -> tuple[Floats, int]:
        """The size of each response's cluster, and the number of responses compared, history included."""
        assert self.clusters is not None
        sizes = np.bincount(self.clusters)[self.clusters[: self.size]]
        return sizes.astype(np.float64), len(self.clusters)


@dataclass(frozen=True)
class Scores:
    rewards: Floats
    advantages: Floats
    diversity: Floats | None = None
    weights: Floats | None = None
    """1 if not given."""
    entropy_weights: Floats | None = None
    """0 if not given."""
    warnings: Sequence[str] = ()


class Method(Component):
    needs: ClassVar[frozenset[Literal["clusters", "embeddings", "formulas"]]] = frozenset()

    @abstractmethod
    def __call__(self, group: Outcomes) -> Scores: ...

    def is_collapsed(self, clusters: Integers) -> bool:
        return len(np.unique(clusters)) / len(clusters) < self._collapse_threshold()

    def _collapse_threshold(self) -> float:
        return COLLAPSE_BELOW


class StandardisingMethod(Method):
    scale: bool = True
    """Divide the centred rewards by their standard deviation."""
    std: Literal["sample", "population"] = "sample"
    eps: float = Field(default=1e-6, ge=1e-12)
    """Added to the standard deviation."""

    def standardised(self, rewards: Floats) -> Floats:
        deviations = centred(rewards)
        if not self.scale or len(rewards) == 1:
            return deviations
        degrees_of_freedom = len(rewards) - (self.std == "sample")
        return deviations / (math.sqrt(math.fsum(deviations**2) / degrees_of_freedom) + self.eps)


def centred(rewards: Floats) -> Floats:
    # Shifting first gives equal rewards exact zeros; an exact sum makes the order irrelevant.
    shifted: Floats = rewards - rewards.min()
    return shifted - math.fsum(shifted) / len(shifted)
