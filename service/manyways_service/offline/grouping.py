"""Gathering the rows of a file with a row a response into groups. Only their offsets stay in memory."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from manyways.rows import BadFile, Row
from manyways_service.offline import cells
from manyways_service.offline.entry import Entry
from manyways_service.offline.joining import join
from manyways_service.offline.layout import Layout, reach
from manyways_service.offline.notes import Notes
from manyways_service.offline.pieces import Piece
from manyways_service.offline.spool import Spool

# verl's key is group_session_output, and it pads a batch with made-up rows of a group called pad.
_VERL_KEY = re.compile(r"(.+)_(\d+)_(\d+)")
_VERL_PADDING = re.compile(r"pad[0-9a-f]{32}")
_PROMPT = "their prompt"
_CENTRED = 1e-3


@dataclass(frozen=True, slots=True)
class _Member:
    offset: int
    number: int
    """Of the row in its file, from 0."""
    source: str
    when: tuple[int | None, str | None]
    prompt: bytes | None
    problem: bytes
    """A digest of the prompt, the reference and the verifier."""
    ids: dict[str, Any]
    """By the columns that might group the rows."""
    advantage: float | None


class Gathering:
    def __init__(self, spool: Spool[Piece], notes: Notes, group_size: int | None, is_chosen: bool) -> None:
        """`is_chosen`: a flag names the group column."""
        self._spool, self._notes, self._group_size, self._is_chosen = spool, notes, group_size, is_chosen
        self._members: dict[object, _Member] = {}
        self._outputs: dict[object, int] = {}
        self._candidates: dict[str, None] = {}
        self._is_trl = False

    def add(self, piece: Piece, row: Row, layout: Layout, source: str, number: int) -> None:
        paths = layout.columns.get("group", ())
        ids = {".".join(path): cells.identifier(reach(row.cells, path)) for path in paths}
        when = piece.shared.get("step"), piece.shared.get("split")
        slot: object = source, number
        if layout.kind == "verl" and (key := _VERL_KEY.fullmatch(str(ids.get("uid")))):
            if _VERL_PADDING.fullmatch(key[1]):
                self._notes.tally("row", "verl's padding, left out.")
                return
            ids["uid"], slot = key[1], (source, when, key[1], key[2])
            if slot in self._outputs:
                self._notes.tally(
                    "row", "not the last output of its session, and left out, as verl judges the last."
                )
                if int(key[3]) < self._outputs[slot]:
                    return
            self._outputs[slot] = int(key[3])
        prompt = _digest(piece.shared["prompt"]) if piece.shared.get("prompt") else None
        problem = _digest(prompt, piece.shared.get("reference"), piece.shared.get("verifier"))
        advantage = piece.columns.get("advantage", [None])[0]
        self._members[slot] = _Member(
            self._spool.append(piece), number, source, when, prompt, problem, ids, advantage
        )
        self._candidates |= dict.fromkeys(ids)
        self._is_trl |= layout.kind == "TRL"

    def entries(self) -> Iterator[Entry]:
        """In the order of each group's first row."""
        if not self._members:
            return
        column = self._group_column()
        buckets: dict[object, list[_Member]] = defaultdict(list)
        has_steps = any(member.when[0] is not None for member in self._members.values())
        for member in self._members.values():
            if has_steps and member.when[0] is None:
                raise self._fault(member, "has no step, though other rows have")
            if column and member.ids.get(column) is None:
                raise self._fault(member, f"has nothing in {column!r}, which groups the rows")
            buckets[member.when, str(member.ids[column]) if column else member.problem].append(member)
        within = " within a step" if has_steps else ""
        self._notes.once(f"Rows are grouped by {repr(column) if column else _PROMPT}{within}.")
        has_prompts = any(member.prompt for member in self._members.values())
        places = {member.offset: place for place, member in enumerate(self._members.values())}
        groups = self._cut(list(buckets.values()), by_prompt=column is None)
        for members in sorted(groups, key=lambda own: places[own[0].offset]):
            entry = self._entry(members, column)
            if has_prompts and not entry.group.prompt and not any(entry.group.responses):
                raise self._fault(members[0], "has neither a prompt nor a response; is it a row of totals?")
            yield entry

    def _group_column(self) -> str | None:
        """A column whose every value is new numbers the rows, and does not group them."""
        members = self._members.values()
        for column in self._candidates:
            ids = [(m.when, str(m.ids[column])) for m in members if m.ids.get(column) is not None]
            problems_repeat = len({(m.when, m.problem) for m in members}) < len(members)
            is_meant = self._is_chosen or (
                ids and (column.lower().startswith("group") or not problems_repeat)
            )
            if is_meant or len(set(ids)) < len(ids):
                return column
            self._notes.once(f"{column!r} never repeats, so it does not group the rows.")
        if not self._group_size and (lost := next((m for m in members if m.prompt is None), None)):
            flags = "--group-column, --prompt-column or --group-size"
            raise self._fault(
                lost, f"has no prompt, and nothing else says which group it is in: give {flags}"
            )
        twins = len({(m.when, m.problem) for m in members}) - len({(m.when, m.prompt) for m in members})
        self._notes.tally("group", "the prompt of another with a different reference, and kept apart.", twins)
        return None

    def _cut(self, buckets: list[list[_Member]], by_prompt: bool) -> Iterator[list[_Member]]:
        """One prompt can be in a batch twice."""
        sizes: dict[object, Counter[int]] = defaultdict(Counter)
        for members in buckets:
            sizes[members[0].when][len(members)] += 1
        usual = {when: min(own, key=lambda size: (-own[size], size)) for when, own in sizes.items()}
        for members in buckets:
            size = self._group_size or usual[members[0].when]
            parts = [members[at : at + size] for at in range(0, len(members), size)]
            is_repeat = size > 1 and len(parts) > 1 and len(members) % size == 0
            if self._group_size:
                self._notes.tally("group", f"short of --group-size {size}.", len(parts[-1]) < size)
            elif is_repeat and by_prompt and self._is_trl and _may_be_groups(parts, members):
                self._notes.tally(
                    "prompt", f"in a batch more than once, and cut into groups of {size}, as TRL does."
                )
            else:
                parts = [members]
                self._notes.tally(
                    "group",
                    f"a multiple of the usual {size} responses, and kept whole. If a prompt was in its batch "
                    f"more than once, give --group-size {size}.",
                    is_repeat,
                )
            yield from parts

    def _entry(self, members: list[_Member], column: str | None) -> Entry:
        pieces = [self._spool.read(member.offset) for member in members]
        shared = {"id": members[0].ids[column] if column else None}
        # A spreadsheet may have the prompt and the reference on a group's first row alone.
        for member, piece in zip(members, pieces, strict=True):
            for name, value in piece.shared.items():
                if shared.get(name) in (None, ""):
                    shared[name] = value
                elif value not in (None, "", shared[name]):
                    cause = f"has the {column!r} of {pieces[0].place}, but the {name} "
                    cause += f"{cells.shown(value)}, not {cells.shown(shared[name])}"
                    raise self._fault(member, f"{cause}. --group-column names another column, or none")
        entry = join([replace(pieces[0], shared=shared), *pieces[1:]], members[0].source, self._notes)
        if len(sources := [member.source for member in members]) > sources.count(sources[0]):
            entry.where["file"] = sources
        entry.where["rows"] = [member.number for member in members]
        return entry

    def _fault(self, member: _Member, cause: str) -> BadFile:
        return BadFile(member.source, self._spool.read(member.offset).place, cause)


def _digest(*values: object) -> bytes:
    return hashlib.blake2b(json.dumps(values, sort_keys=True, default=str).encode(), digest_size=16).digest()


def _may_be_groups(parts: list[list[_Member]], whole: list[_Member]) -> bool:
    """TRL can log training and evaluation groups, of different sizes, in one file."""
    return all(map(_is_centred, parts)) or not _is_centred(whole)


def _is_centred(members: list[_Member]) -> bool:
    """As the advantages of a whole group are, for most methods."""
    return abs(sum(member.advantage or 0 for member in members)) < _CENTRED
