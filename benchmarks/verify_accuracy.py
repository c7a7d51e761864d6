"""The `math` verifier against labelled answers.

DATA/verify/*.jsonl has an answer a line: {"verifier", "prompt", "reference", "response", "correct"}.
"""

import argparse
from pathlib import Path

from agreement import read_lines
from manyways_service import Scorer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    paths = sorted((parser.parse_args().data / "verify").glob("*.jsonl"))
    if not paths:
        parser.error("the folder has no verify/*.jsonl")
    with Scorer() as scorer:
        for path in paths:
            if not (rows := [row for row in read_lines(path) if row["verifier"] == "math"]):
                continue
            groups = [
                {"prompt": r["prompt"], "reference": r["reference"], "responses": [r["response"]]}
                for r in rows
            ]
            scored = scorer.score(groups, method="grpo", partitioner="none").groups
            pairs = [
                (row["correct"], group.correct == [True]) for row, group in zip(rows, scored, strict=True)
            ]
            right = sum(label for label, _ in pairs)
            accepts, rejects = pairs.count((False, True)), pairs.count((True, False))
            print(
                f"{path.stem:20} accuracy {1 - (accepts + rejects) / len(rows):.3f}  "
                f"false accepts {accepts} of {len(rows) - right}  false rejects {rejects} of {right}"
            )


if __name__ == "__main__":
    main()
