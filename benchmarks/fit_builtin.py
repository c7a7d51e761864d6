"""Fit `builtin`, and cross-validate it beside the `embedding` partitioner's default.

DATA/partition/*.jsonl has a group a line: {"prompt", "responses", "clusters"}; DATA/rollouts has groups as
/score takes them. This rewrites the package's frequencies.json and calibration.json.
"""

import asyncio
import json
from collections import Counter
from importlib.resources import files
from pathlib import Path
from statistics import fmean
from typing import Any

from data_folder import files_from_command_line, read_lines
from manyways import Group
from manyways_service import Scorer
from manyways_service.calibrate.agreement import summary
from manyways_service.calibrate.examples import load_examples
from manyways_service.calibrate.fit import Example, cross_validated, fit
from manyways_service.calibration import SIGNALS, Calibration, PairModel
from manyways_service.notation.terms import stems_in
from manyways_service.partition.judge import UNSURE_FROM
from manyways_service.settings import Settings
from partition_data import labelled_sets

PACKAGE = Path(str(files("manyways_service")))
SAMPLES = {
    "math": ["rollouts/math_n8.jsonl", "rollouts/math_hard_n12.jsonl", "rollouts/long_reasoning_n2.jsonl"],
    "prose": ["partition/open_ended.jsonl"],
}
FEWEST_PROBLEMS = 4
# Most groups of worked solutions have one strategy, so there a false split is the common error.
MOST_FALSE_SPLITS = {"worked": 0.1, "prose": 0.4, "short": 0.4}


def write_frequencies(data: Path) -> None:
    tables: dict[str, Any] = {}
    for kind, names in SAMPLES.items():
        groups = [group for name in names for group in read_lines(data / name)]
        counts = Counter(stem for group in groups for stem in set(stems_in(" ".join(group["responses"]))))
        stems: dict[int, list[str]] = {}
        for stem, count in sorted(counts.items(), key=lambda item: item[::-1]):
            if count >= FEWEST_PROBLEMS:
                stems.setdefault(count, []).append(stem)
        tables[kind] = {"problems": len(groups), "stems": {n: " ".join(own) for n, own in stems.items()}}
    (PACKAGE / "notation/frequencies.json").write_text(json.dumps(tables, indent=1) + "\n")


def fit_each_kind(examples: list[Example]) -> tuple[Calibration, dict[int, list[int]]]:
    """The calibration, and each example's cross-validated clusters by its id."""
    kinds = {}
    found: dict[int, list[int]] = {}
    for kind, names in SIGNALS.items():
        own = [example for example in examples if example.evidence.kind == kind]
        blank = PairModel(intercept=0, weights=dict.fromkeys(names, 0), threshold=1)
        kinds[kind] = fit(own, blank, MOST_FALSE_SPLITS[kind])
        found.update(zip(map(id, own), cross_validated(own, blank, MOST_FALSE_SPLITS[kind]), strict=True))
    return Calibration(format_version=1, embedding_model=Settings().embedding_model, kinds=kinds), found


def is_unsure(example: Example, calibration: Calibration) -> bool:
    model = calibration.kinds[example.evidence.kind]
    return bool(example.evidence.merges(model)[:, 2].max(initial=0) > UNSURE_FROM * model.threshold)


def main() -> None:
    paths = files_from_command_line(__doc__, "partition")
    write_frequencies(paths[0].parents[1])
    sets = labelled_sets(paths)
    groups = [
        Group(prompt=row["prompt"], responses=row["responses"], clusters=row["clusters"])
        for rows in sets.values()
        for row in rows
    ]
    examples = asyncio.run(load_examples(groups, Settings()))
    calibration, found = fit_each_kind(examples)
    (PACKAGE / "partition/calibration.json").write_text(calibration.model_dump_json(indent=2) + "\n")
    with Scorer() as scorer:
        for name, rows in sets.items():
            own, examples = examples[: len(rows)], examples[len(rows) :]
            labelled = [example.labelled for example in own]
            unlabelled = [{"prompt": row["prompt"], "responses": row["responses"]} for row in rows]
            scored = scorer.score(unlabelled, partitioner="embedding").groups
            for partitioner, clusters in {
                "builtin, cross-validated": [found[id(example)] for example in own],
                "embedding, default": [group.clusters or [] for group in scored],
            }.items():
                figures = summary(labelled, clusters)
                print(f"{name:14} {len(own):4} groups  {partitioner:26} {figures}", flush=True)
            asked = fmean(is_unsure(example, calibration) for example in own)
            caught = fmean(is_unsure(e, calibration) for e in own if len(set(e.labelled)) > 1)
            print(f"{'':27} unsure of {asked:.2f} of groups, and of {caught:.2f} with several strategies")


if __name__ == "__main__":
    main()
