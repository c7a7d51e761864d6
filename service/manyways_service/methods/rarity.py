from typing import ClassVar

import numpy as np
from pydantic import Field

from manyways_service.methods.base import COLLAPSE_BELOW, Method, Outcomes, Scores, centred


class Rarity(Method):
    """A bonus for rare correct strategies, for trainers with no advantage hook. Ours, not from a paper."""

    name: ClassVar[str] = "rarity"
    needs = frozenset({"clusters"})

    bonus: float = Field(default=0.5, ge=0, le=1e6)
    collapse_below: float = Field(default=COLLAPSE_BELOW, ge=0, le=1)
    """A group is collapsed when it has fewer clusters than this share of its responses."""
    reweight: bool = True
    """In a collapsed group, weight advantages by the inverse of the cluster's size."""

    def __call__(self, group: Outcomes) -> Scores:
        assert group.clusters is not None
        sizes, compared = group.cluster_sizes()
        diversity = 1 - sizes / compared
        rewards = group.base_rewards * (1 + self.bonus * diversity * group.correct)
        weights = np.ones(group.size)
        if self.reweight and self.is_collapsed(group.clusters[: group.size]):
            weights = np.where(group.correct, 1.0, 0.5) / sizes
            weights /= weights.mean()
        warnings = []
        if (group.base_rewards[group.correct] < 0).any():
            warnings.append("A correct response has a negative base reward, so its bonus is a penalty.")
        return Scores(
            rewards=rewards,
            advantages=weights * centred(rewards),
            diversity=diversity,
            weights=weights,
            warnings=warnings,
        )

    def _collapse_threshold(self) -> float:
        return self.collapse_below
