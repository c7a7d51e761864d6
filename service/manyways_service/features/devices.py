"""What every torch model here needs at start-up."""

import hashlib

import torch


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
