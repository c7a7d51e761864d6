from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy.special import expit

from manyways.wire.reply import Traits
from manyways_service.methods.base import Outcomes, PublishedMethod, Scores, centred
from manyways_service.records import Floats


class Darling(PublishedMethod):
    """DARLING (arXiv 2509.02534): reward times diversity, centred but not divided by the std."""

    name: ClassVar[str] = "darling"
    needs = frozenset({"clusters"})

    floor: float = Field(default=0.1, ge=0, le=1)
    """The least diversity. It is in the authors' code, not their paper."""
    sigmoid: bool = False
    """With `paper`, whose product needs positive rewards, pass base rewards through a sigmoid first."""

    @property
    def traits(self) -> Traits:
        return Traits(rewards_suffice=True, is_centred=True)

    def __call__(self, group: Outcomes) -> Scores:
        sizes, compared = group.cluster_sizes(self.paper)
        diversity = np.maximum(self.floor, (compared - sizes) / max(compared - 1, 1))
        warnings = []
        if self.paper:
            quality = expit(group.base_rewards) if self.sigmoid else group.base_rewards
            rewards = quality * diversity
            if (quality < 0).any():
                warnings.append(
                    "With `paper` and a negative base reward, DARLING punishes a rare strategy more than a "
                    "common one. Leave `paper` out, or set `sigmoid`."
                )
        else:
            rewards = _shaped(group, diversity)
        return Scores(rewards=rewards, advantages=centred(rewards), diversity=diversity, warnings=warnings)


def _shaped(group: Outcomes, diversity: Floats) -> Floats:
    """The paper's product for rewards of 0 and 1, extended so that only differences of rewards matter."""
    if not group.correct.any():
        return group.base_rewards
    gaps = group.base_rewards - group.base_rewards[group.correct].max()
    # 1 + gap never exceeds exp(gap), so a wrong response stays under every better right one.
    quality = np.where(group.correct, np.exp(np.minimum(gaps, 0)), np.maximum(1 + gaps, 0))
    # The exponential soon flattens, and this keeps poor responses in their order.
    shortfall = np.minimum(1 + gaps, 0)
    rewards: Floats = quality * diversity + shortfall
    return rewards
