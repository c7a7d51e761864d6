"""What every torch model here needs at start-up."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import torch

_GIGABYTE = 2**30
_LEAST_ROOM = 64 * 2**20
# Beyond this a pass is no faster, and small requests wait longer behind it.
_MOST_BATCH_TOKENS = 65_536


def pick_device(asked: str) -> torch.device:
    if asked == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(asked)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise ValueError(
            f"the device {asked!r} was asked for, but torch {torch.__version__} sees "
            f"{torch.cuda.device_count()} CUDA devices"
        )
    return device


def weights_digest(model: torch.nn.Module, configuration: str = "") -> str:
    """Of a model that is still on the CPU."""
    digest = hashlib.sha256(configuration.encode())
    for weights in model.parameters():
        digest.update(weights.detach().reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()


@dataclass(frozen=True)
class Footprint:
    """What a model takes of a device's memory."""

    weight_bytes: int
    token_bytes: int
    """An estimate for one layer's activations, with attention's scores in case no fused kernel applies."""

    @classmethod
    def of(cls, model: torch.nn.Module, window: int) -> "Footprint":
        matrices = [part.weight for part in model.modules() if isinstance(part, torch.nn.Linear)]
        widest = max((max(matrix.shape) for matrix in matrices), default=1024)
        numbers = 4 * widest + 16 * min(window, 512)
        parameters = list(model.parameters())
        return cls(sum(weights.nbytes for weights in parameters), numbers * parameters[0].element_size())


def memory_cap(asked: int | None, models: Sequence[Footprint]) -> int:
    weights = sum(model.weight_bytes for model in models)
    if asked is not None and asked < weights + _LEAST_ROOM:
        raise ValueError(f"the models need at least {weights + _LEAST_ROOM} bytes")
    return asked or max(2 * _GIGABYTE, weights + 3 * _GIGABYTE // 2)


def token_budgets(cap: int, models: Sequence[Footprint]) -> list[int]:
    """For each model's passes. They may all run at once, and half of the room is left to fragmentation."""
    room = (cap - sum(model.weight_bytes for model in models)) // (2 * len(models))
    return [min(max(room // model.token_bytes, 1), _MOST_BATCH_TOKENS) for model in models]


def enforce_cap(cap: int, device: torch.device) -> None:
    """It binds the whole process, so it is not for one that also holds a policy."""
    total = torch.cuda.get_device_properties(device).total_memory
    torch.cuda.set_per_process_memory_fraction(min(cap / total, 1.0), device.index)
