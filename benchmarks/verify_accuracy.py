"""The `math` verifier against labelled answers.

DATA/verify/*.jsonl has an answer a line: {"verifier", "prompt", "reference", "response", "correct"}.
"""

from data_folder import files_from_command_line, read_lines
from manyways_service import Scorer


def main() -> None:
    paths = files_from_command_line(__doc__, "verify")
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
