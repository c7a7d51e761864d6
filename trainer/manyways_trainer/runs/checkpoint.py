"""All that a run needs to go on as if it had never stopped, in one file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from manyways.files import replacing
from manyways_trainer.errors import TrainingError
from manyways_trainer.policy.model import Policy, Tokens
from manyways_trainer.regularisers.memory import Stored

FORMAT_VERSION = 1


@dataclass
class Progress:
    task_digest: str
    service_fingerprint: str
    step: int = 0
    """Steps done. With the seed, it is the random state."""
    memory: list[Stored] = field(default_factory=list)
    """DPH-RL's rehearsal set, or DyJR's buffer."""
    explored: list[int] | None = None
    """The prompts that get the policy gradient, once DPH-RL has split them."""
    first_solved: list[int] | None = None
    """The evaluation prompts that the initial policy solved."""
    evaluated_step: int | None = None
    metrics_bytes: int = 0
    """How much of metrics.jsonl had been written."""
    rollouts_bytes: int = 0
    """And of rollouts.jsonl."""


def save(path: Path, policy: Policy, optimiser: torch.optim.Optimizer, progress: Progress) -> None:
    memory = [(own.tokens.prompt, own.tokens.response, own.logprobs, own.step) for own in progress.memory]
    content = {
        "format_version": FORMAT_VERSION,
        "weights": {name: weights.detach() for name, weights in policy.trained.items()},
        "optimiser": optimiser.state_dict(),
        "progress": vars(progress) | {"memory": memory},
    }
    try:
        with replacing(path) as file:
            torch.save(content, file)
    except (OSError, RuntimeError) as error:
        raise TrainingError(f"Could not write {path} (is the disk full?): {error}") from error


def load(path: Path, policy: Policy, optimiser: torch.optim.Optimizer) -> Progress:
    try:
        content: dict[str, Any] = torch.load(path, "cpu", weights_only=True)
        version = content["format_version"]
    except Exception as error:
        raise TrainingError(f"{path} is damaged, or is no checkpoint: {error!r:.200}") from error
    if version != FORMAT_VERSION:
        raise TrainingError(f"{path} has format version {version}, which needs a newer manyways.")
    trained, saved = policy.trained, content["weights"]
    if {name: own.shape for name, own in trained.items()} != {name: own.shape for name, own in saved.items()}:
        raise TrainingError(f"{path} holds the weights of a different model.")
    for name, weights in trained.items():
        weights.data.copy_(saved[name])
    optimiser.load_state_dict(content["optimiser"])
    memory = [
        Stored(Tokens(prompt, response), *rest) for prompt, response, *rest in content["progress"]["memory"]
    ]
    return Progress(**content["progress"] | {"memory": memory})
