"""A Hugging Face causal language model: its prompts, and the log-probabilities of its responses.

In a name, B is sequences, T is tokens and V is the vocabulary.
"""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig
from transformers.modeling_layers import GradientCheckpointingLayer

from manyways_trainer.config import Config
from manyways_trainer.errors import TrainingError
from manyways_trainer.tasks import Problem


@dataclass(frozen=True)
class Tokens:
    prompt: list[int]
    response: list[int]
    """With its end-of-text token, if it got that far."""


class Policy:
    def __init__(self, source: str, config: Config, device: torch.device) -> None:
        self.config, self.device = config, device
        # It can corrupt samples and give NaN gradients (github.com/pytorch/pytorch/issues/193893 and 196678).
        # Off for the whole process, since gradient checkpointing attends again in the backward pass.
        torch.backends.cuda.enable_cudnn_sdp(False)
        self._bf16 = uses_bf16(config, device)
        # Updates this small would round away in bf16, so only frozen weights are kept in it.
        dtype = torch.bfloat16 if self._bf16 and config.lora_rank else torch.float32
        try:
            self.tokenizer: Any = AutoTokenizer.from_pretrained(source)
            base: Any = AutoModelForCausalLM.from_pretrained(source, dtype=dtype)
        except (OSError, ValueError) as error:
            raise TrainingError(f"Could not load the model {source!r}: {error}") from error
        self._base, self._saved_generation = base, base.generation_config
        ends = self._saved_generation.eos_token_id
        self.end_tokens = sorted(
            {*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id} - {None}
        )
        if not self.end_tokens:
            raise TrainingError(f"The model {source!r} has no end-of-text token.")
        # Its own penalties and top-p would make samples that the log-probabilities do not describe.
        base.generation_config = GenerationConfig(
            eos_token_id=self.end_tokens, pad_token_id=self.end_tokens[0]
        )
        self._accepts = inspect.signature(base.forward).parameters
        if config.gradient_checkpointing:
            base.gradient_checkpointing_enable({"use_reentrant": False})
        self.model: Any = (_with_lora(base, config) if config.lora_rank else base).to(device).eval()

    @property
    def trained(self) -> dict[str, torch.nn.Parameter]:
        return {name: weights for name, weights in self.model.named_parameters() if weights.requires_grad}

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self._bf16)

    def encode(self, problem: Problem) -> list[int]:
        prompt = problem.prompt
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        if self.tokenizer.chat_template:
            tokens = self.tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, return_dict=False
            )
        else:
            tokens = self.tokenizer.encode("\n\n".join(message["content"] for message in messages))
        window = getattr(self._base.config.get_text_config(), "max_position_embeddings", None)
        if window and len(tokens) + self.config.max_new_tokens > window:
            raise TrainingError(
                f"The prompt {str(messages[-1]['content'])[:60]!r} has {len(tokens)} tokens, which with "
                f"--max-new-tokens {self.config.max_new_tokens} is past the model's window of {window}."
            )
        return list(tokens)

    def padded(self, sequences: Sequence[list[int]], *, left: bool) -> tuple[Tensor, Tensor]:
        """Tokens, and which are real. Lengths decide that, since padding may be the end-of-text token."""
        width, pad = max(map(len, sequences)), self.end_tokens[:1]
        rows = [
            pad * (width - len(own)) + own if left else own + pad * (width - len(own)) for own in sequences
        ]
        lengths_B1 = torch.tensor([[len(own)] for own in sequences], device=self.device)
        mask_BT = torch.arange(width, device=self.device) < lengths_B1
        return torch.tensor(rows, device=self.device), mask_BT.flip(1) if left else mask_BT

    def logprobs(self, batch: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        """Of one micro-batch's response tokens, and their mask."""
        prompts_BT, is_prompt_BT = self.padded([own.prompt for own in batch], left=True)
        responses_BT, mask_BT = self.padded([own.response for own in batch], left=False)
        # Padding on the right needs no mask, since no real token comes after it.
        attended_BT = torch.cat([is_prompt_BT, torch.ones_like(mask_BT[:, :-1])], 1).long()
        optional = {
            "position_ids": (attended_BT.cumsum(1) - 1).clamp(min=0),
            "logits_to_keep": responses_BT.shape[1],
            "use_cache": False,
        }
        with self.autocast():
            logits_BTV = self.model(
                input_ids=torch.cat([prompts_BT, responses_BT[:, :-1]], 1),
                attention_mask=attended_BT,
                **{name: value for name, value in optional.items() if name in self._accepts},
            ).logits[:, -responses_BT.shape[1] :]
        logprobs_BTV = (logits_BTV.float() / self.config.temperature).log_softmax(2)
        return logprobs_BTV.gather(2, responses_BT[:, :, None])[:, :, 0] * mask_BT, mask_BT

    @torch.no_grad()
    def fixed_logprobs(self, sequences: Sequence[Tokens]) -> list[list[float]]:
        found: dict[int, list[float]] = {}
        for places in micro_batches(sequences, self.config.micro_batch_tokens):
            rows = self.logprobs([sequences[at] for at in places])[0].tolist()
            found |= {at: row[: len(sequences[at].response)] for at, row in zip(places, rows, strict=True)}
        return [found[at] for at in range(len(sequences))]

    @contextmanager
    def learning(self) -> Iterator[None]:
        """Turns on gradient checkpointing, which goes by each layer's `training`, and leaves dropout off."""
        layers = [layer for layer in self.model.modules() if isinstance(layer, GradientCheckpointingLayer)]
        for layer in layers:
            layer.training = self.config.gradient_checkpointing
        try:
            yield
        finally:
            for layer in layers:
                layer.training = False

    def save(self, folder: Path) -> None:
        ours, self._base.generation_config = self._base.generation_config, self._saved_generation
        try:
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        finally:
            self._base.generation_config = ours


def uses_bf16(config: Config, device: torch.device) -> bool:
    if config.precision != "auto":
        return config.precision == "bf16"
    # Cards before Ampere only emulate it.
    return device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)


def micro_batches(sequences: Sequence[Tokens], most_tokens: int) -> Iterator[list[int]]:
    """Places in `sequences`, with like lengths together."""
    batch: list[int] = []
    prompt = response = 0
    for at in sorted(range(len(sequences)), key=lambda at: -len(sequences[at].response)):
        own = sequences[at]
        prompt, response = max(prompt, len(own.prompt)), max(response, len(own.response))
        if batch and (len(batch) + 1) * (prompt + response) > most_tokens:
            yield batch
            batch, prompt, response = [], len(own.prompt), len(own.response)
        batch.append(at)
    if batch:
        yield batch


def _with_lora(base: Any, config: Config) -> Any:
    import peft

    assert config.lora_rank
    torch.manual_seed(config.seed)  # So that every process starts from the same adapters.
    lora = peft.LoraConfig(
        task_type="CAUSAL_LM",
        r=config.lora_rank,
        lora_alpha=2 * config.lora_rank,
        target_modules="all-linear",
    )
    return peft.get_peft_model(base, lora)
