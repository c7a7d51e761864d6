"""Reading the data folder that each benchmark takes as its argument."""

import argparse
import json
from pathlib import Path
from typing import Any


def files_from_command_line(description: str | None, subfolder: str) -> list[Path]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    paths = sorted((parser.parse_args().data / subfolder).glob("*.jsonl"))
    if not paths:
        parser.error(f"the folder has no {subfolder}/*.jsonl")
    return paths


def read_lines(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
