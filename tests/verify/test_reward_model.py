import math

import pytest
import torch
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    LlamaConfig,
    LlamaForSequenceClassification,
)

from manyways import InvalidRequest, Unavailable
from manyways_service import Scorer

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
PROMPT = "What is the capital of France?"
REPLIES = ["Paris is the capital of France.", "Bread needs yeast, water, flour and a very hot oven to rise."]
CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": PROMPT}]
PROBABILITIES = {"name": "reward-model", "output": "probability"}


@pytest.fixture(scope="module")
def ranker():
    with Scorer(workers=1, reward_model=MODEL) as scorer:
        yield scorer


def score(scorer, responses, verifier="reward-model", **group):
    groups = [{"prompt": PROMPT, "responses": responses, **group}]
    return scorer.score(groups, verifier=verifier, method="grpo", partitioner="none").groups[0]


def test_rewards_are_the_models_own(ranker):
    model, tokenizer = (
        AutoModelForSequenceClassification.from_pretrained(MODEL),
        AutoTokenizer.from_pretrained(MODEL),
    )
    logits = [model(**tokenizer(PROMPT, reply, return_tensors="pt")).logits.item() for reply in REPLIES]
    assert score(ranker, REPLIES).base_rewards == pytest.approx(logits, abs=1e-4)
    scored = score(ranker, [f"<think>Lyon?</think>{reply}" for reply in REPLIES], PROBABILITIES)
    assert scored.base_rewards == pytest.approx([1 / (1 + math.exp(-x)) for x in logits], abs=1e-6)
    assert (scored.correct, scored.verdicts) == ([True, False], None)


def test_an_unfinished_response_earns_the_least(ranker):
    responses, truncated = [*REPLIES, REPLIES[0], "<think>Paris"], [False, False, True, False]
    assert score(ranker, responses, PROBABILITIES, truncated=truncated).base_rewards[2:] == [0, 0]
    _, worst, *unfinished = score(ranker, responses, truncated=truncated).base_rewards
    assert unfinished == [worst, worst] and worst < 0


def test_a_cut_is_reported(ranker):
    assert score(ranker, [REPLIES[0], "Paris. " * 600]).warnings == [
        "responses[1] and its prompt run past the reward model's window, and were cut."
    ]


@pytest.mark.parametrize("padding, labels, device", [(0, 1, "cpu"), (None, 2, "cpu"), (0, 1, "cuda")])
def test_a_chat_model_reads_its_template_and_padding_changes_nothing(tmp_path, padding, labels, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    tokenizer.chat_template = "{% for m in messages %}{{ m.role }}: {{ m.content }} [SEP] {% endfor %}"
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = LlamaConfig(**sizes, pad_token_id=padding, num_labels=labels, initializer_range=0.5)
    model = LlamaForSequenceClassification(config).eval()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    expected = []
    for reply in REPLIES:
        turns = [*CHAT, {"role": "assistant", "content": reply}]
        ids = tokenizer.apply_chat_template(turns, return_tensors="pt")["input_ids"]
        *first, last = model(ids).logits[0].tolist()
        expected.append(last - sum(first))
    with Scorer(workers=1, reward_model=str(tmp_path), device=device) as scorer:
        assert score(scorer, REPLIES, prompt=CHAT).base_rewards == pytest.approx(expected, abs=1e-4)
        as_text, as_chat = (score(scorer, REPLIES, prompt=prompt) for prompt in (PROMPT, CHAT[1:]))
        assert as_text.base_rewards == as_chat.base_rewards


def test_a_model_with_no_head_is_refused():
    with pytest.raises(Unavailable, match="no trained classification head"):
        Scorer(workers=1, reward_model="sentence-transformers/all-MiniLM-L6-v2")


def test_a_server_with_no_model_says_so(scorer):
    with pytest.raises(InvalidRequest, match="--reward-model"):
        score(scorer, REPLIES)
