"""A run's figures: JSON Lines, and TensorBoard if asked for."""

import json
import os
from pathlib import Path
from typing import Any

FILE = "metrics.jsonl"


class MetricsLog:
    def __init__(self, folder: Path, kept_bytes: int, step: int, tensorboard: bool) -> None:
        """Drops what was written after the checkpoint, since those steps are run again."""
        self._board: Any = None
        if tensorboard:
            from torch.utils.tensorboard import SummaryWriter

            self._board = SummaryWriter(folder / "tensorboard", purge_step=step + 1)
        self._file = (folder / FILE).open("ab")
        self._file.truncate(min(kept_bytes, self._file.tell()))

    def write(self, split: str, step: int, figures: dict[str, Any]) -> None:
        row = {"format_version": 1, "split": split, "step": step, **figures}
        self._file.write(json.dumps(row).encode() + b"\n")
        self._file.flush()
        if self._board:
            flat = figures | {f"pass_at_{k}": value for k, value in figures.get("pass_at", {}).items()}
            for name, value in flat.items():
                if type(value) in (int, float):
                    self._board.add_scalar(f"{split}/{name}", value, step)

    def sync(self) -> int:
        """The file's size, once it is all on disk."""
        os.fsync(self._file.fileno())
        return os.fstat(self._file.fileno()).st_size

    def close(self) -> None:
        self._file.close()
        if self._board:
            self._board.close()


def evaluations(folder: Path) -> list[dict[str, Any]]:
    rows = map(json.loads, (folder / FILE).read_text(encoding="utf-8").splitlines())
    return [row for row in rows if row["split"] == "eval"]
