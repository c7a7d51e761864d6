"""A row's values by role."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from manyways.rows import Row
from manyways_service.offline import cells
from manyways_service.offline.extra_rewards import Named, read_extra_rewards
from manyways_service.offline.layout import FLAGS, NO_COLUMN, Layout, Path, reach
from manyways_service.offline.notes import Notes

_PER_RESPONSE: dict[str, Callable[[Any], Any]] = {
    "correct": cells.truth,
    "base_rewards": cells.number,
    "logged_rewards": cells.number,
    "reward_functions": lambda reward: not cells.is_null(reward),
    "masked": cells.truth,
    "clusters": cells.label,
    "embeddings": cells.listed,
    "truncated": cells.truth,
    "finish_reason": lambda reason: str(reason).strip().lower() == "length",
    "verdicts": lambda verdict: (
        None if cells.is_empty(verdict) or verdict == "bad_reference" else verdict == "correct"
    ),
    "advantage": cells.number,
}
_PER_GROUP: dict[str, Callable[[Any, bool], Any]] = {
    "prompt": cells.chat,
    "reference": cells.reference,
    "verifier": lambda value, _: cells.spec(value),
    "id": lambda value, _: cells.identifier(value),
    "step": lambda value, _: cells.step(value),
    "split": lambda value, _: None if cells.is_empty(value) else str(value).strip(),
    "history": lambda value, _: cells.listed(value),
    "size": lambda value, _: cells.step(value),
}


@dataclass(frozen=True)
class Piece:
    """One row: a whole group, or one response of it."""

    place: str
    shared: dict[str, Any]
    columns: dict[str, list[Any]]
    """With an entry for each of the row's responses."""
    reward_names: list[str]
    """The columns that `logged_rewards` sums."""
    extra_rewards: Named
    is_group: bool


def read_piece(row: Row, layout: Layout, notes: Notes) -> Piece:
    shared, columns, extras = {}, {}, {}
    for role, paths in layout.columns.items():
        try:
            if role in _PER_GROUP:
                shared[role] = _PER_GROUP[role](layout.cell(row, role), row.is_text)
            elif role in ("response", "responses"):
                columns["responses"] = _responses(row, layout, paths, notes)
            elif role == "extra_rewards":
                extras = read_extra_rewards(row, layout)
            elif role in _PER_RESPONSE and (column := _column(row, layout, role)):
                columns[role] = column
        except ValueError as error:
            # A trainer's rewards are only a fallback, so a column that merely has their name is no fault.
            if role != "logged_rewards":
                may_differ = role in ("masked", "extra_rewards")
                way_out = f". If the column means something else, give {FLAGS.get(role)} {NO_COLUMN}"
                raise ValueError(f"{layout.name(role)}: {error}{way_out * may_differ}") from None
            notes.tally(
                "row", f"{layout.name(role)} does not hold a number for each response, and was not used."
            )
    if row.is_text and (doubt := cells.doubt_about(shared.get("reference"))):
        notes.tally("row", doubt)
    notes.tally("response", "empty, and scored as such.", columns["responses"].count(""))
    reward_names = [".".join(path) for path in layout.columns.get("logged_rewards", ())]
    return Piece(row.place, shared, columns, reward_names, extras, layout.shape != "response")


def _responses(row: Row, layout: Layout, paths: list[Path], notes: Notes) -> list[Any]:
    values = [reach(row.cells, path) for path in paths]
    if layout.shape == "group":
        responses = [cells.chat(item) for item in cells.listed(values[0]) or ()]
    else:
        while layout.shape == "numbered" and values and cells.is_empty(values[-1]):
            notes.tally("empty cell", "at the end of a row of responses, not counted as a response.")
            values.pop()
        responses = [cells.chat(value, row.is_text) for value in values]
    if not responses or None in responses:
        raise ValueError("a response is missing" if responses else "has no responses")
    return responses


def _column(row: Row, layout: Layout, role: str) -> list[Any] | None:
    """Several columns are summed, leaving out the gaps, as TRL sums its rewards."""
    values = [reach(row.cells, path) for path in layout.columns[role]]
    lists = [[value] if layout.shape == "response" else cells.listed(value) for value in values]
    parts = [list(map(_PER_RESPONSE[role], own)) for own in lists if own is not None]
    if len(parts) < 2:
        return parts[0] if parts else None
    given = [[value for value in own if value is not None] for own in zip(*parts, strict=True)]
    return [sum(own) if own else None for own in given]
