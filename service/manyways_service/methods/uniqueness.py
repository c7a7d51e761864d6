from typing import ClassVar

import numpy as np
from pydantic import Field

from manyways.wire.reply import Traits
from manyways_service.methods.base import Outcomes, Scores, StandardisingMethod, sizes_for_weights


class Uniqueness(StandardisingMethod):
    """Uniqueness-Aware RL (arXiv 2601.08763): GRPO's advantage, scaled down by the cluster's size."""

    name: ClassVar[str] = "uniqueness"
    needs = frozenset({"clusters"})

    alpha: float = Field(default=0.5, ge=0, le=1)
    """0 is plain GRPO. The paper gives the range; the default is ours."""

    @property
    def traits(self) -> Traits:
        return Traits(divides_by_std=self.scale, is_centred=False)

    def __call__(self, group: Outcomes) -> Scores:
        sizes, _ = group.cluster_sizes(self.paper)
        rewards = group.base_rewards + group.extra_rewards
        standardised = self.standardised(rewards)
        if self.paper:
            weights = sizes**-self.alpha
        elif group.correct.any():
            weights = sizes_for_weights(sizes, standardised) ** -self.alpha
        else:
            weights = np.ones(group.size)
        return Scores(
            rewards=rewards, advantages=weights * standardised, diversity=1 / sizes, weights=weights
        )
