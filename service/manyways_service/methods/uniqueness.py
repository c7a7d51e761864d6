from typing import ClassVar

from pydantic import Field

from manyways_service.methods.base import Outcomes, Scores, StandardisingMethod


class Uniqueness(StandardisingMethod):
    """Uniqueness-Aware RL (arXiv 2601.08763): GRPO's advantage, scaled down by the cluster's size."""

    name: ClassVar[str] = "uniqueness"
    needs = frozenset({"clusters"})

    alpha: float = Field(default=0.5, ge=0, le=1)
    """0 is plain GRPO. The paper gives the range; the default is ours."""

    def __call__(self, group: Outcomes) -> Scores:
        sizes, _ = group.cluster_sizes()
        weights = sizes**-self.alpha
        return Scores(
            rewards=group.base_rewards,
            advantages=weights * self.standardised(group.base_rewards),
            diversity=1 / sizes,
            weights=weights,
        )
