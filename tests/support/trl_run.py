"""Real TRL on the tiny policy, recording what it scored and what reached its loss."""

import json
import os
import sys
from pathlib import Path

import torch
from datasets import Dataset
from transformers import AutoTokenizer
from trl import GRPOConfig, GRPOTrainer

from manyways.integrations.trl import ManywaysGRPOTrainer, ManywaysReward

VERIFIER = {"name": "countdown", "operands": 3}
GROUP, EVAL_GROUP, LOCAL_WEIGHT = 8, 4, 0.5


def has_a_product(completions, **others):
    return [0.5 + ("*" in str(completion)) for completion in completions]


def starts_low(completions, **others):
    """None for some of most groups."""
    return [None if str(completion)[:1] in "123" else len(set(completion)) / 4 for completion in completions]


class Recording(GRPOTrainer):
    def _calculate_rewards(self, inputs, prompts, completions, ids):
        rows = zip(inputs, prompts, completions, ids, strict=True)
        scored = [
            {"prompt": p, "reference": row.get("answer"), "response": c, "ids": own}
            for row, p, c, own in rows
        ]
        self.batches.append({"training": self.model.training, "scored": scored, "learnt": [], "local": 0})
        return super()._calculate_rewards(inputs, prompts, completions, ids)

    def _compute_loss(self, model, inputs):
        rows = zip(inputs["prompt_ids"], inputs["completion_ids"], inputs["completion_mask"], strict=True)
        for (prompt, ids, mask), advantage in zip(rows, inputs["advantages"].tolist(), strict=True):
            ids = ids[mask.bool()] if mask.any() else ids  # With no mask, it is truncated, and so unpadded.
            with torch.no_grad():
                logits = self.model(torch.cat([prompt, ids])[None]).logits[0, len(prompt) - 1 : -1]
            logprob = (logits / self.temperature).log_softmax(1)[range(len(ids)), ids].mean().item()
            self.batches[-1]["learnt"].append(
                {
                    "ids": ids.tolist(),
                    "advantage": advantage,
                    "logprob": logprob,
                    "prompt": self.processing_class.decode(prompt),
                }
            )
        self.plain_loss = super()._compute_loss(model, inputs)
        return self.plain_loss


class RecordingManyways(ManywaysGRPOTrainer, Recording):
    def _compute_loss(self, model, inputs):
        loss = super()._compute_loss(model, inputs)
        self.batches[-1]["local"] += (loss - self.plain_loss).item()
        return loss


def build(
    base,
    out,
    url,
    kind="trainer",
    chat=False,
    own_reward=False,
    own=(),
    config=None,
    column="answer",
    **settings,
):
    tokenizer = AutoTokenizer.from_pretrained(base, pad_token="<end>")
    tokenizer.chat_template = "{% for message in messages %}{{ message.content }}{% endfor %}"
    # One prompt comes twice in every batch.
    rows = [
        {"prompt": [{"role": "user", "content": f"{n}:"}] if chat else f"{n}:", column: n}
        for n in (12, 12, 20)
    ]
    processes = int(os.environ.get("WORLD_SIZE", 1))
    usual = {
        "use_cpu": True,
        "bf16": False,
        "report_to": "none",
        "save_strategy": "no",
        "logging_steps": 1,
        "disable_tqdm": True,
    }
    usual |= {
        "num_generations": GROUP,
        "num_generations_eval": EVAL_GROUP,
        "max_steps": 2,
        "max_completion_length": 6,
        "temperature": 1.0,
    }
    usual |= {
        "per_device_train_batch_size": 12 // processes,
        "gradient_accumulation_steps": 2,
        "per_device_eval_batch_size": 12 // processes,
    }
    usual |= {
        "gradient_checkpointing": False,
        "disable_dropout": True,
        "ddp_backend": "gloo" if processes > 1 else None,
        "learning_rate": 1e-3,
    }
    args = GRPOConfig(str(out), **usual | (config or {}))
    data = Dataset.from_list(rows)
    common = {"args": args, "train_dataset": data, "eval_dataset": data, "processing_class": tokenizer}
    settings = {"url": url, "verifier": VERIFIER, "partitioner": "answer"} | settings
    # Other processes are given the functions' names.
    own = [has_a_product] * own_reward + [globals().get(function, function) for function in own]
    if kind == "trainer":
        trainer = RecordingManyways(str(base), own, manyways=settings, local_weight=LOCAL_WEIGHT, **common)
    else:
        trainer = Recording(
            str(base), own + ([ManywaysReward(args, **settings)] if kind == "reward" else []), **common
        )
    trainer.batches = []
    return trainer


def run(*arguments, **options):
    trainer = build(*arguments, **options)
    trainer.train()
    trainer.evaluate()
    return trainer


if __name__ == "__main__":
    base, out, url, runs = sys.argv[1:]
    for name, options in json.loads(runs).items():
        trainer = run(base, out, url, **options)
        Path(out, f"{name}-{trainer.accelerator.process_index}.json").write_text(json.dumps(trainer.batches))
