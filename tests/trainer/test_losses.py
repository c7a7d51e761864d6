import json
from pathlib import Path

import pytest
import torch

from manyways.integrations import losses
from manyways_trainer.recipes import REGULARISERS
from manyways_trainer.regularisers.rehearsal import is_solved

GOLDEN = {case["id"]: case for case in json.loads(Path(__file__).with_name("golden.json").read_text())}


def case(name):
    inputs = GOLDEN[name]["inputs"].items()
    given = {k: torch.tensor(v, dtype=torch.float64) if isinstance(v, list) else v for k, v in inputs}
    given["logprob"].requires_grad_()
    return given, GOLDEN[name]["outputs"]


def same(actual, expected):
    torch.testing.assert_close(actual, torch.tensor(expected, dtype=torch.float64), atol=1e-6, rtol=0)


def mean(values, mask, averaging="token"):
    return losses.weighted_sum(values, mask, losses.averaging_weights(mask.sum(1), averaging))


@pytest.mark.parametrize("high", ["0.2", "0.28"])
@pytest.mark.parametrize("averaging", ["token-mean", "seq-mean-token-mean", "seq-mean-token-sum-norm"])
def test_policy_loss(high, averaging):
    given, expected = case(f"grpo/clipped_loss_high_{high}")
    mask = given["mask"]
    each = losses.policy_loss(
        given["logprob"], given["old_logprob"], given["advantages"], given["clip_low"], given["clip_high"]
    )
    loss = {
        "token-mean": mean(each, mask),
        "seq-mean-token-mean": mean(each, mask, "sequence"),
        "seq-mean-token-sum-norm": losses.weighted_sum(each, mask, torch.ones(2)) / mask.shape[1],
    }[averaging]
    loss.backward()
    same(loss, expected[averaging]["loss"])
    same(given["logprob"].grad, expected[averaging]["grad_logprob"])


@pytest.mark.parametrize("name", ["js", "forward_kl", "reverse_kl", "alpha_0.2", "alpha_0.8"])
def test_divergence(name):
    given, expected = case(f"dph/per_token_{name}")
    kind, alpha = ("alpha", float(name[-3:])) if "alpha" in name else (name, 0.5)
    each = losses.divergence(kind, given["logprob"], given["ref_logprob"], alpha)
    each.sum().backward()
    same(each, expected["value"])
    same(given["logprob"].grad, expected["grad_logprob"])


@pytest.mark.parametrize(
    "recipe, name, stored, output",
    [
        ("dph-js", "dph/batch_loss_js", "ref_logprob", "loss"),
        ("dph-f", "dph/batch_loss_forward_kl", "ref_logprob", "loss"),
        ("dyjr", "dyjr/js_loss", "stored_logprob", "loss_token_mean"),
    ],
)
def test_each_recipes_regulariser(recipe, name, stored, output):
    (given, expected), regulariser = case(name), REGULARISERS[recipe]
    each = losses.divergence(regulariser.divergence, given["logprob"], given[stored])
    same(regulariser.weight * mean(each, given["mask"]), expected[output])


def test_local_entropy():
    given, expected = case("dsdr/local_objective")
    local = losses.local_entropy(
        given["logprob"], given["old_logprob"], given["mask"], given["local_weights"]
    )
    local.backward()
    same(local, expected["J_local"])
    same(given["logprob"].grad, expected["grad_J_logprob"])


@pytest.mark.parametrize("least", [6, 7])
def test_the_split_of_prompts(least):
    split = GOLDEN["dph/split"]
    solved = [is_solved(correct, 8, least / 8) for correct in split["inputs"]["correct_of_8"]]
    assert solved == split["outputs"][f"rehearse_at_{least}"]


@pytest.mark.parametrize("kind", ["js", "forward_kl", "reverse_kl", "alpha"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_far_apart_probabilities_stay_finite(kind, dtype):
    logprobs = torch.tensor([[-200, 0, -19, 0]], dtype=dtype, requires_grad=True)
    each = losses.divergence(kind, logprobs, torch.tensor([[0, -200, 0, -5]], dtype=dtype))
    each.sum().backward()
    assert each.isfinite().all() and (each > 0).all() and logprobs.grad.isfinite().all()
