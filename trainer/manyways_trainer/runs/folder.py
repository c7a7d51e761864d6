"""A run's folder, which belongs to one configuration and one process at a time."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from manyways.files import replacing
from manyways_trainer.config import MAY_CHANGE, Config
from manyways_trainer.errors import TrainingError

CONFIG = "config.json"
CHECKPOINT = "checkpoint.pt"

_LOCK = ".manyways-run"


@contextmanager
def claim(out: Path, config: Config) -> Iterator[None]:
    if out.is_dir() and not (out / _LOCK).exists() and not (out / CHECKPOINT).exists() and any(out.iterdir()):
        raise TrainingError(f"{out} holds other files, which a run could overwrite: choose another --out.")
    out.mkdir(parents=True, exist_ok=True)
    with (out / _LOCK).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise TrainingError(f"Another run is using {out}.") from None
        except OSError:
            pass  # Some cluster file systems have no locks.
        if (out / CHECKPOINT).exists():
            check_same(out / CONFIG, config, MAY_CHANGE)
        yield


def save_config(out: Path, config: Config) -> None:
    with replacing(out / CONFIG) as file:
        file.write(config.model_dump_json(indent=2).encode() + b"\n")


def read_config(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise TrainingError(f"Could not read the configuration {path}: {error}") from None
    if not isinstance(settings, dict):
        raise TrainingError(f"The configuration {path} should be a JSON object.")
    return settings


def check_same(path: Path, config: Config, may_differ: set[str]) -> None:
    saved = read_config(path)
    for name, value in config.model_dump(exclude=may_differ).items():
        if saved.get(name, value) != value:
            raise TrainingError(
                f"{path.parent} holds a run with {name} {saved[name]!r}, not {value!r}. "
                "Choose another --out, or keep that run's setting."
            )
