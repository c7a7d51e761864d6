"""Sampling responses, in batches and with a KV cache."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import LogitsProcessor, LogitsProcessorList

from manyways_trainer.policy.model import Policy, Tokens
from manyways_trainer.policy.ranks import Ranks
from manyways_trainer.randomness import stream
from manyways_trainer.tasks import Problem

TOKEN_FIGURES = ("entropy", "rank_1_probability", "rank_2_probability", "rank_3_probability")

_Request = tuple[list[int], NDArray[np.float64]]
"""A prompt, and a uniform draw for each token of its response."""


@dataclass(frozen=True)
class Sample:
    tokens: Tokens
    text: str
    truncated: bool
    totals: list[float]
    """`TOKEN_FIGURES`, summed over its tokens."""


def sample_groups(
    policy: Policy, ranks: Ranks, problems: Sequence[Problem], size: int, purpose: str, step: int
) -> list[list[Sample]]:
    config = policy.config
    draws = stream(config.seed, purpose, step).random((len(problems), size, config.max_new_tokens))
    prompts = map(policy.encode, problems)
    requests = [(prompt, own) for prompt, group in zip(prompts, draws, strict=True) for own in group]

    def in_batches(share: Sequence[_Request]) -> list[Sample]:
        starts = range(0, len(share), config.generation_batch)
        return [
            s for start in starts for s in _generate(policy, share[start : start + config.generation_batch])
        ]

    samples = ranks.map(in_batches, requests)
    return [samples[start : start + size] for start in range(0, len(samples), size)]


def token_figures(groups: Sequence[Sequence[Sample]]) -> dict[str, float]:
    samples = [sample for group in groups for sample in group]
    tokens = sum(len(sample.tokens.response) for sample in samples)
    means = np.sum([sample.totals for sample in samples], axis=0) / tokens
    return dict(zip(TOKEN_FIGURES, means.tolist(), strict=True)) | {
        "response_tokens": tokens / len(samples),
        "truncated": sum(sample.truncated for sample in samples) / len(samples),
    }


class _Sampler(LogitsProcessor):
    """Picks each token by a draw made beforehand, so a response does not depend on its batch or process."""

    def __init__(self, draws_BT: Tensor, temperature: float) -> None:
        self._draws_BT, self._temperature = draws_BT, temperature
        self.figures: list[Tensor] = []

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        probabilities_BV = (scores.float() / self._temperature).softmax(1)
        cumulative_BV = probabilities_BV.cumsum(1, dtype=torch.float64)
        drawn_B1 = self._draws_BT[:, len(self.figures), None] * cumulative_BV[:, -1:]
        chosen_B1 = torch.searchsorted(cumulative_BV, drawn_B1, right=True).clamp(max=scores.shape[1] - 1)
        entropy_B1 = torch.special.entr(probabilities_BV).sum(1, keepdim=True)
        self.figures.append(torch.cat([entropy_B1, probabilities_BV.topk(3).values], 1))
        return torch.full_like(scores, -torch.inf).scatter(1, chosen_B1, 0)


def _generate(policy: Policy, requests: Sequence[_Request]) -> list[Sample]:
    prompts_BT, mask_BT = policy.padded([prompt for prompt, _ in requests], left=True)
    draws_BT = torch.from_numpy(np.stack([draws for _, draws in requests])).to(policy.device)
    sampler = _Sampler(draws_BT, policy.config.temperature)
    with policy.autocast():
        output_BT = policy.model.generate(
            input_ids=prompts_BT,
            attention_mask=mask_BT.long(),
            logits_processor=LogitsProcessorList([sampler]),
            max_new_tokens=policy.config.max_new_tokens,
            do_sample=False,
            use_cache=True,
        )
    running_totals = torch.stack(sampler.figures, 1).cumsum(1).cpu().numpy()
    responses = output_BT[:, prompts_BT.shape[1] :].tolist()
    # A template may open the model's thinking for it, which the service cannot see in the messages.
    tails = {tuple(prompt[-8:]) for prompt, _ in requests}
    thinking = {tail for tail in tails if policy.tokenizer.decode(list(tail)).rstrip().endswith("<think>")}
    samples = []
    for (prompt, _), tokens, totals in zip(requests, responses, running_totals, strict=True):
        end = next((at for at, token in enumerate(tokens) if token in policy.end_tokens), len(tokens))
        # Special tokens stay, since think tags may be among them.
        text = "<think>" * (tuple(prompt[-8:]) in thinking) + policy.tokenizer.decode(tokens[:end])
        kept = tokens[: end + 1]
        samples.append(Sample(Tokens(prompt, kept), text, end == len(tokens), totals[len(kept) - 1].tolist()))
    return samples
