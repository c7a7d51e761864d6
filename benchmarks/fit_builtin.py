"""Fit `builtin`, and cross-validate it beside the `embedding` partitioner's default.

DATA/partition/*.jsonl has a group a line: {"prompt", "responses", "clusters"}; DATA/rollouts has groups as
/score takes them. This rewrites the package's frequencies.json and calibration.json.
"""

import asyncio
import json
import random
from collections import Counter
from importlib.resources import files
from pathlib import Path
from statistics import fmean, quantiles
from typing import Any

from data_folder import files_from_command_line, read_lines
from manyways import Group
from manyways_service import Scorer
from manyways_service.commands.calibrate.agreement import kappa, summary
from manyways_service.commands.calibrate.examples import load_examples
from manyways_service.commands.calibrate.fit import Example, cross_validated, examples_for, fit
from manyways_service.notation.terms import stems_in
from manyways_service.partition.judge import UNSURE_FROM
from manyways_service.partition.pairs.calibration import SIGNALS, Calibration, PairModel
from manyways_service.partition.pairs.clustering import Dendrogram
from manyways_service.settings import Settings
from partition_data import labelled_sets

PACKAGE = Path(str(files("manyways_service")))
SAMPLES = {
    "math": ["rollouts/math_n8.jsonl", "rollouts/math_hard_n12.jsonl", "rollouts/long_reasoning_n2.jsonl"],
    "prose": ["partition/open_ended.jsonl"],
}
FEWEST_PROBLEMS = 4
# Most groups of worked solutions have one strategy, so there a false split is the common error.
MOST_FALSE_SPLITS = {"worked": 0.07, "prose": 0.4, "close_prose": 0.5, "short": 0.4}
# Any padding lowers this signal, and beside `sentences` it adds little.
LEFT_OUT = {("close_prose", "rare_words_both_ways")}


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
        own = examples_for(kind, examples)
        used = [name for name in names if (kind, name) not in LEFT_OUT]
        blank = PairModel(intercept=0, weights=dict.fromkeys(used, 0), threshold=1)
        kinds[kind] = fit(own, blank, MOST_FALSE_SPLITS[kind])
        kinds[kind].weights.update((name, 0.0) for name in names if name not in used)
        found.update(zip(map(id, own), cross_validated(own, blank, MOST_FALSE_SPLITS[kind]), strict=True))
    return Calibration(format_version=2, embedding_model=Settings().embedding_model, kinds=kinds), found


def interval(labelled: list[list[int]], found: list[list[int]]) -> tuple[float, float]:
    """By resampling groups, since the pairs of one group stand or fall together."""
    draw = random.Random(0)
    samples = [draw.choices(range(len(found)), k=len(found)) for _ in range(500)]
    cuts = quantiles([kappa([labelled[at] for at in s], [found[at] for at in s]) for s in samples], n=20)
    return cuts[0], cuts[-1]


def is_unsure(example: Example, calibration: Calibration) -> bool:
    model = calibration.kinds[example.features.kind]
    return Dendrogram(example.features, model).splits_at(UNSURE_FROM * model.threshold)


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
    (PACKAGE / "partition/pairs/calibration.json").write_text(calibration.model_dump_json(indent=2) + "\n")
    with Scorer() as scorer:
        for name, rows in sets.items():
            own, examples = examples[: len(rows)], examples[len(rows) :]
            labelled = [example.labelled for example in own]
            unlabelled = [{"prompt": row["prompt"], "responses": row["responses"]} for row in rows]
            scored = scorer.score(unlabelled, partitioner="embedding").groups
            for partitioner, clusters in {
                "builtin, cross-validated": [found[id(example)] for example in own],
                "embedding, default": [[own or 0 for own in group.clusters or ()] for group in scored],
            }.items():
                low, high = interval(labelled, clusters)
                figures = f"{summary(labelled, clusters)}  90% interval of kappa {low:.2f} to {high:.2f}"
                print(f"{name:14} {len(own):4} groups  {partitioner:26} {figures}", flush=True)
            asked = fmean(is_unsure(example, calibration) for example in own)
            caught = [is_unsure(e, calibration) for e in own if len(set(e.labelled)) > 1]
            print(f"{'':27} unsure of {asked:.2f}, and of {sum(caught)} of {len(caught)} with several")


if __name__ == "__main__":
    main()
