"""A row's values by role, and the group that one or more rows make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from manyways import Group
from manyways.rows import BadFile, Row
from manyways.wire.validation import validate
from manyways_service.offline import cells
from manyways_service.offline.entry import Entry
from manyways_service.offline.layout import Layout, Path, reach
from manyways_service.offline.notes import Notes

_PER_RESPONSE: dict[str, Callable[[Any], Any]] = {
    "correct": cells.truth,
    "base_rewards": cells.number,
    "logged_rewards": cells.number,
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
_SUPPLIED = ("correct", "base_rewards", "clusters", "embeddings", "truncated")


@dataclass(frozen=True)
class Piece:
    """One row: a whole group, or one response of it."""

    place: str
    shared: dict[str, Any]
    columns: dict[str, list[Any]]
    """With an entry for each of the row's responses."""
    reward_names: list[str]
    """The columns that `logged_rewards` sums."""


def read_piece(row: Row, layout: Layout, notes: Notes) -> Piece:
    shared, columns = {}, {}
    for role, paths in layout.columns.items():
        try:
            if role in _PER_GROUP:
                shared[role] = _PER_GROUP[role](layout.cell(row, role), row.is_text)
            elif role in ("response", "responses"):
                columns["responses"] = _responses(row, layout, paths, notes)
            elif role in _PER_RESPONSE and (column := _column(row, layout, role)):
                columns[role] = column
        except ValueError as error:
            # A trainer's rewards are only a fallback, so a column that merely has their name is no fault.
            if role != "logged_rewards":
                raise ValueError(f"{layout.name(role)}: {error}") from None
            notes.tally(
                "row", f"{layout.name(role)} does not hold a number for each response, and was not used."
            )
    if row.is_text and (doubt := cells.doubt_about(shared.get("reference"))):
        notes.tally("row", doubt)
    notes.tally("response", "empty, and scored as such.", columns["responses"].count(""))
    return Piece(
        row.place, shared, columns, [".".join(path) for path in layout.columns.get("logged_rewards", ())]
    )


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


def join(pieces: Sequence[Piece], source: str, notes: Notes) -> Entry:
    first = pieces[0]
    fields = {name: value for name, value in first.shared.items() if value is not None}
    where = {name: fields.pop(name, None) for name in ("step", "split")}
    columns = {
        role: [value for piece in pieces for value in piece.columns.get(role, [None])]
        for role in {role for piece in pieces for role in piece.columns}
    }
    fields["responses"] = columns["responses"]
    for role in _SUPPLIED:
        if any(value is not None for value in columns.get(role, ())):
            if None in columns[role]:
                place = pieces[columns[role].index(None) if len(pieces) > 1 else 0].place
                raise BadFile(source, place, f"{role}: has no value, though others of its group have")
            fields[role] = columns[role]
    if "finish_reason" in columns:
        fields.setdefault("truncated", [bool(cut) for cut in columns["finish_reason"]])
    logged = columns.get("logged_rewards", [None])
    is_logged = None not in logged and len(logged) == len(fields["responses"])
    if is_logged:
        where["logged_rewards"] = logged
    try:
        if not fields.keys() & {"reference", "correct", "base_rewards"}:
            fields |= _fallback(columns.get("verdicts", [None]), logged if is_logged else None, first, notes)
        return Entry(validate(Group, fields), source, first.place, where)
    except ValueError as error:
        whose = f"the group that starts at {first.place}" if len(pieces) > 1 else first.place
        raise BadFile(source, whose, str(error)) from None


def _fallback(verdicts: list[Any], logged: list[Any] | None, first: Piece, notes: Notes) -> dict[str, Any]:
    """What judges a group with no reference."""
    if None not in verdicts:
        notes.tally("group", "no reference, so judged by the verdicts that manyways gave in training.")
        return {"correct": verdicts}
    if logged is None:
        return {}
    if len(first.reward_names) > 1:
        raise ValueError(
            f"has no reference, and several rewards: {', '.join(map(repr, first.reward_names))}. Name the "
            "one that says whether a response is right with --reward-column; several are summed"
        )
    notes.tally(
        "group",
        f"no reference, so {first.reward_names[0]!r} is the base reward, right above --correct-above.",
    )
    return {"base_rewards": logged}
