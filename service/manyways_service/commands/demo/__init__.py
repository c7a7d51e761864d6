"""`manyways demo`: who earned what, and why."""

import json
from importlib.resources import files

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from manyways import Client, ScoredGroup
from manyways_service.scorer import Scorer

_METHODS = {"grpo": "GRPO", "darling": "DARLING", "uniqueness": "Uniq.", "dsdr": "DSDR"}
_UNPAID = {"wrong": "wrong answer", "no_answer": "never commits", "timeout": "too big to check"}
_LEGEND = """\
The numbers are advantages; compare them within a column. GRPO pays all correct answers alike. \
DARLING and Uniqueness-Aware RL pay a rare strategy more. DSDR uses no clusters: its bonus for distant \
text is small, except in an all-correct group, where it is the only signal. A right answer with \
unsound working gets no more than the commonest strategy."""


def run_demo(client: Client | None) -> None:
    groups = json.loads(files(__name__).joinpath("groups.json").read_text(encoding="utf-8"))
    console = Console(markup=False, highlight=False, emoji=False)
    if client is None:
        Console(stderr=True).print("Loading the embedding model (the first run downloads it)...")
    with client or Scorer() as scorer:
        replies = {method: scorer.score(groups, method=method) for method in _METHODS}
    for index, group in enumerate(groups):
        by_method = {method: reply.groups[index] for method, reply in replies.items()}
        console.print(f"\n{group['id']}", style="bold")
        console.print(f"{group['prompt']}  (reference: {group['reference']})")
        console.print(_table(by_method))
    console.print(f"\n{_LEGEND}")


def _table(by_method: dict[str, ScoredGroup]) -> Table:
    scored = by_method["darling"]
    assert scored.clusters and scored.strategies and scored.verdicts
    letters = [chr(ord("A") + (cluster or 0)) for cluster in scored.clusters]
    key = "\n".join(
        f"{letter}: {name}" for letter, name in dict(zip(letters, scored.strategies, strict=True)).items()
    )
    table = Table(
        box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), caption=key, caption_justify="left"
    )
    table.add_column("Answer")
    table.add_column("Way")
    for heading in _METHODS.values():
        table.add_column(heading, justify="right")
    table.add_column("Why")
    reasons = scored.withheld or [None] * len(letters)
    earning = [letter for row, letter in enumerate(letters) if scored.correct[row] and not reasons[row]]
    for row, verdict in enumerate(scored.verdicts):
        if verdict != "correct":
            why = Text(_UNPAID[verdict], "red")
        elif reason := reasons[row]:
            why = Text(f"right, no bonus: {reason.replace('_', ' ')}", "yellow")
        else:
            sharing = earning.count(letters[row])
            why = Text(f"right, {'only one' if sharing == 1 else f'one of {sharing}'} this way", "green")
        advantages = [f"{by_method[method].advantages[row]:+.2f}" for method in _METHODS]
        table.add_row(scored.answers[row] or "-", letters[row], *advantages, why)
    return table
