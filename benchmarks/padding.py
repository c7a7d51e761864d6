"""What padding wins a response, with and without the reduction: a cluster of its own, and DSDR's diversity.

Pads the first response of single-strategy groups in DATA/partition/math.jsonl that `builtin` leaves whole.
"""

from collections.abc import Callable
from statistics import fmean
from typing import Any

from data_folder import files_from_command_line, read_lines
from manyways import ScoredGroup
from manyways_service import Scorer

GROUPS = 24
PADDING = {
    "prose": "The night ferry left Bergen in sleet, and the cook sold waffles to a choir from Tromso.",
    "formulas": r"Recall $\nabla \times \mu H = J_q$, $\Gamma(7/2) = 15\sqrt{\pi}/8$, $613 + 2087 = 2700$.",
    "code": "for widget in inventory: ship(widget.barcode, courier=fastest_courier)",
    "musing": "Wait, let me double-check this carefully. Hmm, yes, that seems consistent, so we can proceed.",
    "jargon": "By induction, symmetry and the pigeonhole principle, the invariant converges to a recurrence.",
}


def edits() -> dict[str, list[Callable[[str], str]]]:
    def places(extra: str) -> list[Callable[[str], str]]:
        return [lambda text: f"{extra}\n\n{text}", lambda text: f"{text}\n\n{extra}"]

    return {name: places(extra) for name, extra in PADDING.items()} | {
        "repetition": [lambda text: f"{text}\n\n{text}"],
        "layout": [
            lambda text: "\n".join(
                f"### **Step {n}**\n- {line}" for n, line in enumerate(text.split("\n\n"), 1)
            )
        ],
    }


def score(
    scorer: Scorer, rows: list[dict[str, Any]], edit: Callable[[str], str], reduce: bool
) -> list[ScoredGroup]:
    groups = [
        {"prompt": r["prompt"], "responses": [edit(r["responses"][0]), *r["responses"][1:]]} for r in rows
    ]
    return scorer.score(groups, method="dsdr", reduce=reduce).groups


def main() -> None:
    path = next(path for path in files_from_command_line(__doc__, "partition") if path.stem == "math")
    single = [row for row in read_lines(path) if len(set(row["clusters"])) == 1][:GROUPS]
    with Scorer() as scorer:
        for reduce in (False, True):
            plain = zip(single, score(scorer, single, str, reduce), strict=True)
            rows, before = zip(
                *((row, group) for row, group in plain if len(set(group.clusters or ())) == 1), strict=True
            )
            usual = fmean((group.diversity or [0])[0] for group in before)
            print(f"reduce={reduce}: {len(rows)} groups, unpadded diversity {usual:.3f}")
            for name, variants in edits().items():
                results = [score(scorer, list(rows), edit, reduce) for edit in variants]
                won = max(fmean((g.clusters or []).count(0) == 1 for g in groups) for groups in results)
                gain = max(fmean((g.diversity or [0])[0] for g in groups) for groups in results) - usual
                print(f"  {name:11} wins a cluster {won:.2f}  diversity {gain:+.3f}", flush=True)


if __name__ == "__main__":
    main()
