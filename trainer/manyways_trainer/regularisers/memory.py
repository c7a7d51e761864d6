"""The stored responses that DPH-RL and DyJR hold the policy near."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from manyways_trainer.policy.model import Policy, Tokens
from manyways_trainer.policy.ranks import Ranks


@dataclass(frozen=True)
class Stored:
    tokens: Tokens
    logprobs: list[float]
    """Under the policy that sampled it."""
    step: int


def store(policy: Policy, ranks: Ranks, sequences: Sequence[Tokens], step: int) -> list[Stored]:
    logprobs = ranks.map(policy.fixed_logprobs, sequences)
    return [Stored(tokens, own, step) for tokens, own in zip(sequences, logprobs, strict=True)]


def draw(memory: Sequence[Stored], count: int, random: np.random.Generator) -> list[Stored]:
    return [memory[at] for at in random.choice(len(memory), min(count, len(memory)), replace=False)]
