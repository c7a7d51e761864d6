from typing import ClassVar

from manyways.wire.reply import Traits
from manyways_service.methods.base import Outcomes, Scores, StandardisingMethod


class Grpo(StandardisingMethod):
    """Plain GRPO. Beside a partitioner, it watches a run's diversity without changing the run."""

    name: ClassVar[str] = "grpo"

    @property
    def traits(self) -> Traits:
        return Traits(divides_by_std=self.scale, rewards_suffice=True, is_centred=True)

    def __call__(self, group: Outcomes) -> Scores:
        rewards = group.base_rewards + group.extra_rewards
        return Scores(rewards=rewards, advantages=self.standardised(rewards))
