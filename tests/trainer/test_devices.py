"""What the trainer does differently on a GPU."""

import pytest
import torch
from torch.profiler import ProfilerActivity, profile

from manyways_trainer.config import resolve
from manyways_trainer.errors import TrainingError
from manyways_trainer.policy.model import Policy, uses_bf16
from manyways_trainer.policy.sampling import sample_groups
from manyways_trainer.tasks import Problem
from manyways_trainer.update import Experience, update

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def sample_and_learn(policy, ranks):
    groups = sample_groups(policy, ranks, [Problem("37:"), Problem("5:")], 4, "test", 0)
    experience = [[Experience(sample.tokens, 1.0) for sample in group] for group in groups]
    update(policy, torch.optim.SGD(policy.trained.values(), lr=0.01), ranks, experience, [])


@pytest.mark.parametrize(
    "precision, capability, expected",
    [("auto", (7, 5), False), ("auto", (8, 0), True), ("bf16", (7, 5), True), ("fp32", (9, 0), False)],
)
def test_auto_is_bf16_only_where_it_is_not_emulated(monkeypatch, precision, capability, expected):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert uses_bf16(resolve({"precision": precision}), torch.device("cuda")) == expected


def test_cudnn_attention_is_off_in_sampling_learning_and_recomputing(tiny, ranks):
    torch.backends.cuda.enable_cudnn_sdp(True)
    policy, allowed = tiny(gradient_checkpointing=True, max_new_tokens=1), []
    policy.model.transformer.h[0].attn.register_forward_pre_hook(
        lambda *_: allowed.append(torch.backends.cuda.cudnn_sdp_enabled())
    )
    sample_and_learn(policy, ranks)
    assert allowed == [False] * 3


@needs_cuda
def test_a_real_device_runs_a_fused_attention_that_is_not_cudnns(base, ranks):
    torch.backends.cuda.enable_cudnn_sdp(True)
    policy = Policy(str(base), resolve({"gradient_checkpointing": True}), torch.device("cuda"))
    with profile(activities=[ProfilerActivity.CPU]) as trace:
        sample_and_learn(policy, ranks)
    kernels = {event.name for event in trace.events() if "_scaled_dot_product_" in event.name}
    assert kernels and all("flash" in name or "efficient" in name for name in kernels)


@needs_cuda
@pytest.mark.parametrize("settings", [{"recipe": "darling+dph-js"}, {"recipe": "dsdr+dyjr", "lora_rank": 4}])
def test_a_run_resumed_on_a_real_device_equals_the_unbroken_run(
    trained, ranks, monkeypatch, tmp_path, settings
):
    monkeypatch.setattr(ranks, "device", torch.device("cuda"))
    settings = settings | {"decay_share": 0}
    trained("unbroken", steps=6, **settings)
    trained("broken", steps=3, **settings)
    trained("broken", steps=6, **settings)
    whole, resumed = (torch.load(tmp_path / name / "checkpoint.pt") for name in ("unbroken", "broken"))
    assert all(weights.is_cuda for weights in resumed["weights"].values())
    torch.testing.assert_close(resumed["weights"], whole["weights"], rtol=0, atol=1e-6)


@needs_cuda
def test_a_run_moves_between_devices(trained, ranks, monkeypatch):
    for steps, device in enumerate(["cuda", "cpu", "cuda"], 1):
        monkeypatch.setattr(ranks, "device", torch.device(device))
        rows = trained(recipe="dyjr", steps=steps)
    assert [row["step"] for row in rows if row["split"] == "train" and row["grad_norm"] > 0] == [1, 2, 3]


def test_running_out_of_memory_names_the_settings_that_a_resumed_run_may_change(trained, monkeypatch):
    def exhausted(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    trained(steps=1)
    with (
        monkeypatch.context() as patch,
        pytest.raises(TrainingError, match=r"(?s)CUDA out.*--micro-batch-tokens"),
    ):
        patch.setattr(Policy, "logprobs", exhausted)
        trained(steps=2)
    rows = trained(steps=2, micro_batch_tokens=256, generation_batch=64, gradient_checkpointing=True)
    assert [row["step"] for row in rows if row["split"] == "train"] == [1, 2]
