"""Our verifiers against labelled answers, with Math-Verify beside `math` and `quantity`.

DATA/verify/*.jsonl has an answer a line: {"verifier", "prompt", "reference", "response", "correct"}.
"""

from typing import Any

from data_folder import files_from_command_line, read_lines
from manyways_service import Scorer


def summary(scorer: Scorer, rows: list[dict[str, Any]], verifier: str | None = None) -> str:
    groups = [
        {
            "prompt": r["prompt"],
            "reference": r["reference"],
            "responses": [r["response"]],
            "verifier": verifier or r["verifier"],
        }
        for r in rows
    ]
    scored = scorer.score(groups, method="grpo", partitioner="none").groups
    pairs = [(row["correct"], group.correct == [True]) for row, group in zip(rows, scored, strict=True)]
    right = sum(label for label, _ in pairs)
    accepts, rejects = pairs.count((False, True)), pairs.count((True, False))
    return (
        f"accuracy {1 - (accepts + rejects) / len(rows):.3f}  "
        f"false accepts {accepts} of {len(rows) - right}  false rejects {rejects} of {right}"
    )


def main() -> None:
    paths = files_from_command_line(__doc__, "verify")
    with Scorer() as scorer:
        for path in paths:
            rows = read_lines(path)
            if not all("reference" in row for row in rows):
                continue
            print(f"{path.stem:20} manyways     {summary(scorer, rows)}")
            if any(row["verifier"] in ("math", "quantity") for row in rows):
                print(f"{'':20} Math-Verify  {summary(scorer, rows, 'math-verify')}")


if __name__ == "__main__":
    main()
