"""The labelled groups that `builtin` is fitted on."""

from pathlib import Path
from typing import Any

from data_folder import read_lines

OUR_LABELS = Path(__file__).with_name("labels")


def labelled_sets(paths: list[Path]) -> dict[str, list[dict[str, Any]]]:
    """DATA/partition/*.jsonl, and the groups of DATA/rollouts that benchmarks/labels has model labels for."""
    sets = {path.stem: read_lines(path) for path in paths}
    for labels in sorted(OUR_LABELS.glob("*.jsonl")):
        groups = {group["id"]: group for group in read_lines(paths[0].parents[1] / "rollouts" / labels.name)}
        sets[labels.stem] = [
            {
                "prompt": groups[row["id"]]["prompt"],
                "responses": [groups[row["id"]]["responses"][at] for at in row["responses"]],
                "clusters": row["clusters"],
            }
            for row in read_lines(labels)
        ]
    return sets
