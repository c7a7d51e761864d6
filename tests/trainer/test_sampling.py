from collections import Counter

import pytest
import torch

from manyways_trainer.config import resolve
from manyways_trainer.errors import TrainingError
from manyways_trainer.policy.model import Policy
from manyways_trainer.policy.sampling import sample_groups, token_figures
from manyways_trainer.tasks import Problem

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHATS = [
    Problem("Say yes."),
    Problem([{"role": "user", "content": "What is twelve times twelve? Be brief."}]),
]


@pytest.fixture(scope="module")
def smol():
    return Policy(SMOL, resolve({"model": SMOL, "max_new_tokens": 12}), torch.device("cpu"))


def test_tokens_are_drawn_as_the_model_says(tiny, ranks):
    policy = tiny(max_new_tokens=1, temperature=2)
    (group,) = sample_groups(policy, ranks, [Problem("37:")], 6000, "test", 0)
    logits = policy.model(torch.tensor([group[0].tokens.prompt])).logits[0, -1].detach()
    expected, counts = (logits / 2).softmax(0), Counter(sample.tokens.response[0] for sample in group)
    assert [counts[token] / 6000 for token in range(16)] == pytest.approx(expected.tolist(), abs=0.02)
    figures = token_figures([group])
    assert figures["entropy"] == pytest.approx(-(expected * expected.log()).sum().item(), abs=1e-4)
    ranked = [figures[f"rank_{rank}_probability"] for rank in (1, 2, 3)]
    assert ranked == pytest.approx(expected.topk(3).values.tolist(), abs=1e-4)


def test_a_response_keeps_its_end_token_and_is_truncated_only_without_one(tiny, ranks):
    (group,) = sample_groups(tiny(max_new_tokens=6, temperature=4), ranks, [Problem("37:")], 200, "test", 0)
    assert {sample.truncated for sample in group} == {True, False}
    for sample in group:
        assert sample.tokens.response.count(0) == (not sample.truncated)
        assert len(sample.tokens.response) == len(sample.text) + (not sample.truncated)


def test_padding_changes_neither_samples_nor_log_probabilities(smol, ranks, monkeypatch):
    together = sample_groups(smol, ranks, CHATS, 2, "test", 0)
    monkeypatch.setattr(smol.config, "generation_batch", 1)
    apart = sample_groups(smol, ranks, CHATS, 2, "test", 0)
    sequences = [sample.tokens for group in together for sample in group]
    assert sequences == [sample.tokens for group in apart for sample in group]
    assert smol.tokenizer.decode(sequences[0].prompt).endswith("Say yes.<|im_end|>\n<|im_start|>assistant\n")
    for tokens, batched in zip(sequences, smol.fixed_logprobs(sequences), strict=True):
        assert batched == pytest.approx(smol.fixed_logprobs([tokens])[0], abs=1e-3)


def test_thinking_that_the_template_opens_is_open_in_the_response(smol, ranks, monkeypatch):
    monkeypatch.setattr(smol.tokenizer, "chat_template", smol.tokenizer.chat_template + "<think>\n")
    assert sample_groups(smol, ranks, CHATS[:1], 1, "test", 0)[0][0].text.startswith("<think>")


def test_a_models_own_generation_settings_are_ignored_and_kept(tiny, base, ranks, tmp_path):
    plain = tiny()
    plain.save(tmp_path)
    (tmp_path / "generation_config.json").write_text('{"eos_token_id": 0, "repetition_penalty": 50.0}')
    penalised = Policy(str(tmp_path), plain.config, plain.device)
    samples = [sample_groups(own, ranks, [Problem("37:")], 64, "test", 0) for own in (plain, penalised)]
    assert samples[0] == samples[1]
    penalised.save(tmp_path / "again")
    assert "repetition_penalty" in (tmp_path / "again/generation_config.json").read_text()


def test_a_prompt_past_the_window_is_refused(tiny):
    with pytest.raises(TrainingError, match="past the model's window"):
        tiny().encode(Problem("1" * 40))
