from math import comb, sqrt
from typing import ClassVar

import numpy as np
from pydantic import Field

from manyways.wire.reply import Traits
from manyways_service.methods.base import Method, Outcomes, Scores


class PassAtK(Method):
    """Pass@k training (RUCAIBox/Passk_Training): the analytic advantage of the best of k responses."""

    name: ClassVar[str] = "pass_at_k"

    k: int | None = Field(default=None, ge=1)
    """Half of each group's size if not given."""

    @property
    def traits(self) -> Traits:
        return Traits(is_centred=True)

    def __call__(self, group: Outcomes) -> Scores:
        n, wrong = group.size, int((~group.correct).sum())
        k = self.k or max(1, n // 2)
        advantages = np.zeros(n)
        if k <= wrong < n:
            # Kept as the chance of failing: 1 - pass@k rounds to 0 in large groups.
            failing = comb(wrong, k) / comb(n, k)
            failing_beside_a_wrong_one = comb(wrong - 1, k - 1) / comb(n - 1, k - 1)
            std = sqrt(failing * (1 - failing)) + 1e-6
            advantages = np.where(group.correct, failing, failing - failing_beside_a_wrong_one) / std
        warnings = [f"k = {k} is not below the group's size, {n}, so every advantage is 0."] if k >= n else []
        return Scores(rewards=group.base_rewards, advantages=advantages, warnings=warnings)
