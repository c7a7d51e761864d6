"""The terms of the loss, for any torch trainer.

Log-probabilities are those of the sampled tokens. In a name, B is responses and T is tokens.
"""

import math
from typing import Literal

import torch
from torch import Tensor

Divergence = Literal["js", "forward_kl", "reverse_kl", "alpha"]
Averaging = Literal["token", "sequence"]

_LARGEST_LOG_RATIO = 20.0
_LARGEST_KL = 10.0


def policy_loss(
    logprobs_BT: Tensor,
    old_logprobs_BT: Tensor,
    advantages_B: Tensor,
    clip_low: float = 0.2,
    clip_high: float = 0.2,
    dual_clip: float = 3.0,
) -> Tensor:
    """PPO's clipped loss for each token, capped at -`dual_clip` times a negative advantage."""
    ratio_BT, advantages_B1 = _log_ratio(logprobs_BT, old_logprobs_BT).exp(), advantages_B[:, None]
    clipped_BT = ratio_BT.clamp(1 - clip_low, 1 + clip_high)
    loss_BT = torch.maximum(-advantages_B1 * ratio_BT, -advantages_B1 * clipped_BT)
    return torch.where(advantages_B1 < 0, torch.minimum(loss_BT, -dual_clip * advantages_B1), loss_BT)


def divergence(
    kind: Divergence, logprobs_BT: Tensor, stored_logprobs_BT: Tensor, alpha: float = 0.5
) -> Tensor:
    """DPH-RL's f(u) for each token (arXiv 2509.07430), where u is its probability over the stored one."""
    log_u = _log_ratio(logprobs_BT, stored_logprobs_BT)
    u = log_u.exp()
    match kind:
        case "js":
            return u * log_u - (u + 1) * (torch.nn.functional.softplus(log_u) - math.log(2))
        case "forward_kl":
            return (u - log_u - 1).clamp(max=_LARGEST_KL)
        case "reverse_kl":
            return ((-log_u).exp() + log_u - 1).clamp(max=_LARGEST_KL)
        case "alpha" if 0 < alpha < 1:
            return (((1 - alpha) * log_u).exp() - (1 - alpha) * u - alpha) / (alpha * (alpha - 1))
    raise ValueError(f"Expected js, forward_kl, reverse_kl, or alpha between 0 and 1, not {kind!r} ({alpha})")


def local_entropy(
    logprobs_BT: Tensor, old_logprobs_BT: Tensor, mask_BT: Tensor, entropy_weights_B: Tensor
) -> Tensor:
    """DSDR's J (arXiv 2602.19895), summed over these responses.

    It adds up across micro-batches and ranks. The loss gains -lambda_l * the total / the number of groups.
    """
    weighted_BT = _log_ratio(logprobs_BT, old_logprobs_BT).exp() * logprobs_BT
    return -weighted_sum(weighted_BT, mask_BT, entropy_weights_B / mask_BT.sum(1).clamp(min=1))


def averaging_weights(lengths_B: Tensor, averaging: Averaging = "token") -> Tensor:
    """Weights that make `weighted_sum` a mean. Take them over a whole update, and then cut it up."""
    if averaging == "token":
        return torch.ones_like(lengths_B) / lengths_B.sum().clamp(min=1)
    return 1 / (lengths_B.clamp(min=1) * len(lengths_B))


def weighted_sum(values_BT: Tensor, mask_BT: Tensor, weights_B: Tensor) -> Tensor:
    return (torch.where(mask_BT.bool(), values_BT, 0).sum(1) * weights_B).sum()


def _log_ratio(logprobs_BT: Tensor, others_BT: Tensor) -> Tensor:
    # In half precision the difference would be mostly rounding, and its exponential could overflow.
    precise_BT = logprobs_BT.to(torch.promote_types(logprobs_BT.dtype, torch.float32))
    return (precise_BT - others_BT.detach()).clamp(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO)
