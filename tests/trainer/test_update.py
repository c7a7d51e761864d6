"""The gradient that reaches the optimiser, against the formulas written out one sequence at a time."""

import math
import random

import pytest
import torch

from manyways_trainer.errors import TrainingError
from manyways_trainer.policy.model import Tokens, micro_batches
from manyways_trainer.regularisers.memory import Stored
from manyways_trainer.update import Experience, update

DIVERGENCES = {
    "dsdr+dph-js": lambda u: u * u.log() - (u + 1) * ((u + 1) / 2).log(),
    "dph-f": lambda u: (u - u.log() - 1).clamp(max=10),
    "grpo-kl": lambda u: (1 / u + u.log() - 1).clamp(max=10),
}


def some_tokens(draw):
    return Tokens(*([draw.randrange(16) for _ in range(draw.randint(1, 7))] for _ in range(2)))


def alone(policy, tokens):
    logits = policy.model(torch.tensor([tokens.prompt + tokens.response])).logits[0]
    scaled = logits[len(tokens.prompt) - 1 : -1] / policy.config.temperature
    return scaled.log_softmax(1)[range(len(tokens.response)), tokens.response]


def by_the_formulas(policy, groups, stored):
    config, rows, local, divergences = policy.config, [], 0, []
    for own in (experience for group in groups for experience in group):
        logprobs = alone(policy, own.tokens)
        ratio = (logprobs - torch.tensor(own.old_logprobs)).exp()
        loss = -torch.min(own.advantage * ratio, own.advantage * ratio.clamp(0.8, 1 + config.clip_high))
        rows.append(loss.clamp(max=-3 * own.advantage) if own.advantage < 0 else loss)
        local -= own.entropy_weight * (ratio * logprobs).mean() / len(groups)
        divergences += [logprobs - torch.tensor(own.anchor_logprobs)] if own.anchor_logprobs else []
    divergences += [alone(policy, entry.tokens) - torch.tensor(entry.logprobs) for entry in stored]
    averaged = torch.cat(rows) if config.averaging == "token" else torch.stack([row.mean() for row in rows])
    divergence = DIVERGENCES[config.recipe](torch.cat(divergences).exp()).mean()
    return averaged.mean() - config.local_weight * local + config.divergence_weight * divergence


@pytest.mark.parametrize("recipe", DIVERGENCES)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"micro_batch_tokens": 1},
        {"micro_batch_tokens": 30, "averaging": "sequence", "gradient_checkpointing": True},
    ],
)
def test_the_gradient_is_the_formulas_however_the_batch_is_cut(tiny, ranks, recipe, settings):
    policy = tiny(recipe=recipe, temperature=1.3, local_weight=0.3, max_grad_norm=1e9, **settings)
    draw = random.Random(0)

    def near(tokens):
        return [logprob + draw.gauss(0, 0.7) for logprob in alone(policy, tokens).tolist()]

    def experience():
        tokens, advantage = some_tokens(draw), draw.choice([0, 0.7, -1.2])
        anchor = near(tokens) if recipe == "grpo-kl" else None
        return Experience(tokens, advantage, draw.choice([0, 0, 0.4]), near(tokens), anchor)

    groups = [[experience() for _ in range(4)] for _ in range(3)]
    stored = [Stored(t, near(t), 0) for t in map(some_tokens, [draw] * (0 if recipe == "grpo-kl" else 5))]
    weights = list(policy.trained.values())
    expected = torch.autograd.grad(by_the_formulas(policy, groups, stored), weights)
    before = [weight.detach().clone() for weight in weights]
    update(policy, torch.optim.SGD(weights, lr=1), ranks, groups, stored)
    for old, new, gradient in zip(before, weights, expected, strict=True):
        torch.testing.assert_close(old - new, gradient, atol=2e-5, rtol=1e-3)


def test_a_gradient_that_is_not_finite_never_reaches_the_weights(tiny, ranks):
    policy = tiny()
    weights = list(policy.trained.values())
    with pytest.raises(TrainingError, match="not finite"):
        update(policy, torch.optim.SGD(weights, lr=1), ranks, [[Experience(Tokens([1], [2]), math.inf)]], [])
    assert all(weight.isfinite().all() for weight in weights)


def test_micro_batches_hold_each_sequence_once_within_the_budget():
    sequences = list(map(some_tokens, [random.Random(1)] * 60))
    batches = list(micro_batches(sequences, 40))
    assert sorted(at for batch in batches for at in batch) == list(range(60))
    for batch in batches:
        prompt, response = (
            max(len(getattr(sequences[at], part)) for at in batch) for part in ("prompt", "response")
        )
        assert len(batch) * (prompt + response) <= 40
