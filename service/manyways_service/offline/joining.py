"""The group that one or more rows make."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from manyways import Group
from manyways.rows import BadFile
from manyways.wire.validation import validate
from manyways_service.offline.entry import Entry
from manyways_service.offline.notes import Notes
from manyways_service.offline.pieces import Piece

Columns = dict[str, list[Any]]

_WITHOUT_GAPS = ("correct", "clusters", "embeddings", "truncated")


def join(pieces: Sequence[Piece], source: str, notes: Notes) -> Entry:
    first = pieces[0]
    fields = {name: value for name, value in first.shared.items() if value is not None}
    where = {name: fields.pop(name, None) for name in ("step", "split")}
    columns = _stacked([piece.columns for piece in pieces])
    fields["responses"] = columns["responses"]
    fields |= {role: columns[role] for role in _WITHOUT_GAPS if _has_values(columns.get(role, ()))}
    if "finish_reason" in columns:
        fields.setdefault("truncated", [bool(cut) for cut in columns["finish_reason"]])
    # A table gives each row every other row's names, as nulls.
    extras = _stacked([piece.extra_rewards for piece in pieces])
    if extras := {name: column for name, column in extras.items() if _has_values(column)}:
        fields["extra_rewards"] = extras
    # A cell that could not be read is not an empty one.
    is_readable = all("logged_rewards" in piece.columns for piece in pieces if piece.reward_names)
    if is_readable and len(columns.get("logged_rewards", ())) == len(fields["responses"]):
        where["logged_rewards"] = columns["logged_rewards"]
    try:
        fields |= _masks(columns, notes)
        fields |= _base_rewards(columns, bool(fields.keys() & {"reference", "correct"}), first, notes)
        if not fields.keys() & {"reference", "correct", "base_rewards"}:
            fields |= _fallback(columns, fields.get("masked", ()), where.get("logged_rewards"), pieces, notes)
        _fill_gaps(fields, pieces, source)
        group = validate(Group, fields)
    except BadFile:
        raise
    except ValueError as error:
        whose = f"the group that starts at {first.place}" if len(pieces) > 1 else first.place
        raise BadFile(source, whose, str(error)) from None
    nulls = sum(group.mask()) - sum(group.masked or ())
    notes.tally("response", "no base reward, so masked.", nulls)
    return Entry(group, source, first.place, where)


def _stacked(parts: Sequence[Columns]) -> Columns:
    names = dict.fromkeys(name for part in parts for name in part)
    return {name: [value for part in parts for value in part.get(name, [None])] for name in names}


def _has_values(column: Sequence[Any]) -> bool:
    return any(value is not None for value in column)


def _masks(columns: Columns, notes: Notes) -> Columns:
    marked = [bool(own) for own in columns.get("masked", ())]
    notes.tally("response", "masked in the file.", sum(marked))
    if "reward_functions" in columns:
        pairs = zip_longest(marked, columns["reward_functions"])
        masked = [own or not has_reward for own, has_reward in pairs]
        notes.tally(
            "response", "no reward from any function, so masked, as in TRL.", sum(masked) - sum(marked)
        )
        marked = masked
    # One of the wrong length is passed on, to be refused.
    return {"masked": marked} if any(marked) or len(marked) not in (0, len(columns["responses"])) else {}


def _base_rewards(columns: Columns, has_judge: bool, first: Piece, notes: Notes) -> Columns:
    if "base_rewards" not in columns:
        return {}
    # With a row a response, empty cells are the only way to leave a group to its reference.
    if has_judge and not first.is_group and not _has_values(columns["base_rewards"]):
        notes.tally("group", "no base reward at all, so paid 1 or 0 for being right or wrong.")
        return {}
    return {"base_rewards": columns["base_rewards"]}


def _fallback(
    columns: Columns, masked: Sequence[bool], logged: list[Any] | None, pieces: Sequence[Piece], notes: Notes
) -> Columns:
    """What judges a group with no reference."""
    verdicts = columns.get("verdicts", [])
    if _has_values(verdicts) and all(own is not None or out for own, out in zip_longest(verdicts, masked)):
        notes.tally("group", "no reference, so judged by the verdicts that manyways gave in training.")
        return {"correct": verdicts}
    if logged is None:
        return {}
    names = list(dict.fromkeys(name for piece in pieces for name in piece.reward_names))
    if len(names) > 1 and _has_values(logged):
        raise ValueError(
            f"has no reference, and several rewards: {', '.join(map(repr, names))}. Name the one that says "
            "whether a response is right with --reward-column (several are summed), and any others with "
            "--extra-reward-column"
        )
    if len(names) == 1:
        notes.tally(
            "group", f"no reference, so {names[0]!r} is the base reward, right above --correct-above."
        )
    return {"base_rewards": logged}


def _fill_gaps(fields: dict[str, Any], pieces: Sequence[Piece], source: str) -> None:
    """Only a masked response may lack a value. The request needs one, which then counts for nothing."""
    left_out = {at for at, masked in enumerate(fields.get("masked", ())) if masked}
    left_out |= {at for at, reward in enumerate(fields.get("base_rewards", ())) if reward is None}
    for role in _WITHOUT_GAPS:
        column = fields.get(role, [])
        if gaps := {at for at, value in enumerate(column) if value is None}:
            if gaps - left_out:
                place = pieces[min(gaps - left_out) if len(pieces) > 1 else 0].place
                raise BadFile(source, place, f"{role}: has no value, though others of its group have")
            other = next(value for value in column if value is not None)
            blank = False if role in ("correct", "truncated") else other
            fields[role] = [blank if value is None else value for value in column]
