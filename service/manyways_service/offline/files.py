"""From the paths that a user gives to the files that are read."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from manyways.rows import BadFile, is_data_file

# Where TRL and the reference trainer put rollouts, in a folder that has other data files too.
_INSIDE_A_RUN = ("completions", "rollouts.jsonl")


def data_files(paths: Sequence[Path]) -> list[Path]:
    files = [file for path in paths for file in _expanded(path)]
    seen: set[Path] = set()
    for file in files:
        if file.resolve() in seen:
            raise BadFile(file, None, "is given twice")
        seen.add(file.resolve())
    return files


def step_in_name(path: Path) -> int:
    if not (numbers := re.findall(r"\d+", path.name)):
        raise BadFile(path, None, "has no number in its name, which --step-from-name needs")
    return int(numbers[-1])


def folder_names(files: Sequence[Path]) -> dict[Path, str]:
    """What tells the files' folders apart, if there are several: they are different runs or splits."""
    folders = {file.resolve().parent for file in files}
    if len(folders) < 2:
        return {}
    shared = Path(os.path.commonpath([folder.parent for folder in folders]))
    return {folder: folder.relative_to(shared).as_posix() for folder in folders}


def _expanded(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if inner := next((path / name for name in _INSIDE_A_RUN if (path / name).exists()), None):
        return _expanded(inner)
    if (path / "metrics.jsonl").exists() and (path / "checkpoint.pt").exists():
        raise BadFile(path, None, "is a run that was trained without --dump-rollouts")
    files = [own for own in path.iterdir() if own.is_file() and is_data_file(own) and own.name[0] != "."]
    if not files:
        raise BadFile(path, None, "has no JSON Lines, JSON, CSV or Parquet file directly in it")
    return sorted(files, key=_in_number_order)


def _in_number_order(path: Path) -> list[str | int]:
    """9.jsonl comes before 10.jsonl."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", path.name))]
