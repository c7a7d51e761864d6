"""Rewards often come from float32 tensors, where two equal scores can differ by a rounding."""

import math

import numpy as np

from manyways_service.records import Floats

_FLOAT32_DIGITS = 24
# One step, and half a step on either side for having been printed as a short decimal.
_STEPS = 2


def without_rounding_noise(rewards: Floats) -> Floats:
    """Each reward within a float32 rounding of a lower one is made equal to it."""
    merged, level = rewards.tolist(), -math.inf
    for at in np.argsort(rewards).tolist():
        step = math.ldexp(1, math.frexp(merged[at] or level)[1] - _FLOAT32_DIGITS)
        if merged[at] - level > _STEPS * step:
            level = merged[at]
        merged[at] = level
    return np.array(merged, dtype=np.float64)
