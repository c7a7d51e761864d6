"""Fit `builtin`'s thresholds, and cross-validate them beside the `embedding` partitioner's default.

DATA/partition/*.jsonl has a group a line: {"prompt", "responses", "clusters"}.
"""

import zlib
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from agreement import false_splits, kappa
from data_folder import files_from_command_line, read_lines
from manyways_service import Scorer
from manyways_service.extract import extract
from manyways_service.partition import Candidates
from manyways_service.partition.builtin import THRESHOLDS, Evidence, TextKind

GRID = [step / 100 for step in range(10, 91, 2)]
FOLDS = 5


@dataclass(frozen=True)
class Example:
    source: str
    fold: int
    kind: TextKind
    labelled: list[int]
    found: dict[float, list[int]]
    by_embedding: list[int]


def make_example(source: str, row: dict[str, Any], scorer: Scorer) -> Example:
    group = {"prompt": row["prompt"], "responses": row["responses"]}
    scored = scorer.score([group], partitioner="embedding", include=["embeddings"]).groups[0]
    assert scored.clusters is not None
    rollouts = [extract(response) for response in row["responses"]]
    evidence = Evidence(Candidates(row["prompt"], rollouts, np.array(scored.embeddings)))
    fold = zlib.crc32(row["prompt"].encode()) % FOLDS  # Groups of one problem stay together.
    found = {threshold: evidence.labels(threshold) for threshold in GRID}
    return Example(source, fold, evidence.kind, row["clusters"], found, scored.clusters)


def fit(examples: list[Example]) -> dict[TextKind, float]:
    thresholds = {}
    for kind in get_args(TextKind):
        own = [example for example in examples if example.kind == kind]
        scores = [kappa([e.labelled for e in own], [e.found[threshold] for e in own]) for threshold in GRID]
        # Smoothed, so that one lucky pair does not pick the threshold.
        thresholds[kind] = GRID[int(np.argmax(np.convolve(scores, np.ones(3), "same")))]
    return thresholds


def main() -> None:
    paths = files_from_command_line(__doc__, "partition")
    with Scorer() as scorer:
        examples = [make_example(path.stem, row, scorer) for path in paths for row in read_lines(path)]
    print(f"fitted {fit(examples)}\nin use {THRESHOLDS}")
    without_fold = [fit([example for example in examples if example.fold != fold]) for fold in range(FOLDS)]
    for path in paths:
        own = [example for example in examples if example.source == path.stem]
        labelled = [example.labelled for example in own]
        for name, found in {
            "builtin, cross-validated": [e.found[without_fold[e.fold][e.kind]] for e in own],
            "embedding, default": [e.by_embedding for e in own],
        }.items():
            figures = f"kappa {kappa(labelled, found):.2f}  false splits {false_splits(labelled, found):.2f}"
            print(f"{path.stem:12} {len(own):4} groups  {name:26} {figures}")


if __name__ == "__main__":
    main()
