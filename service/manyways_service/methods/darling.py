from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy.special import expit

from manyways_service.methods.base import Method, Outcomes, Scores, centred


class Darling(Method):
    """DARLING (arXiv 2509.02534): reward times diversity, centred but not divided by the std."""

    name: ClassVar[str] = "darling"
    needs = frozenset({"clusters"})

    floor: float = Field(default=0.1, ge=0, le=1)
    """The least diversity. It is in the authors' code, not their paper."""
    sigmoid: bool = False
    """Pass base rewards through a sigmoid first: for reward models, whose scores can be negative."""

    def __call__(self, group: Outcomes) -> Scores:
        sizes, compared = group.cluster_sizes()
        diversity = np.maximum(self.floor, (compared - sizes) / max(compared - 1, 1))
        quality = expit(group.base_rewards) if self.sigmoid else group.base_rewards
        rewards = quality * diversity
        warnings = []
        if (quality < 0).any():
            warnings.append(
                "With a negative base reward, DARLING punishes a rare strategy more than a common one. "
                'Use {"name": "darling", "sigmoid": true}, or shift the rewards.'
            )
        return Scores(rewards=rewards, advantages=centred(rewards), diversity=diversity, warnings=warnings)
