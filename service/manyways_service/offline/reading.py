"""From files to groups. All is read and checked before any is scored, and waits on disk meanwhile."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from manyways.rows import BadFile, Row, read_rows
from manyways_service.offline.entry import Entry
from manyways_service.offline.files import folder_names, step_in_name
from manyways_service.offline.grouping import Gathering
from manyways_service.offline.joining import join
from manyways_service.offline.layout import KNOWN, NO_COLUMN, Chosen, Layout, recognise
from manyways_service.offline.notes import Notes, counted
from manyways_service.offline.pieces import Piece, read_piece
from manyways_service.offline.spool import Spool
from manyways_service.offline.stored import is_stored, stored_entry

_MOST_LAYOUTS = 1000


@dataclass(frozen=True)
class Reading:
    """What flags say about the files."""

    columns: Chosen = field(default_factory=dict)
    group_size: int | None = None
    across_files: bool = False
    step_from_name: bool = False
    encoding: str | None = None


@dataclass
class Dump:
    entries: Spool[Entry]
    sizes: Counter[int] = field(default_factory=Counter)
    """How many groups have each size."""
    unscored: int = 0
    """Responses that came with no scores."""

    @property
    def responses(self) -> int:
        return sum(size * count for size, count in self.sizes.items())


@contextmanager
def read_dump(files: Sequence[Path], reading: Reading, notes: Notes) -> Iterator[Dump]:
    with Spool[Entry]() as spool:
        dump, has_steps = Dump(spool), False
        for entry in read_entries(files, reading, notes):
            spool.append(entry)
            dump.sizes[len(entry.group.responses)] += 1
            dump.unscored += 0 if entry.scored else len(entry.group.responses)
            has_steps |= entry.where["step"] is not None
        if not dump.sizes:
            raise BadFile(files[0] if len(files) == 1 else f"{len(files)} files", None, "no rows were found")
        notes.say_tallies()
        if len(files) > 1 and not has_steps:
            notes.once("There is no step column. If each file is a step, give --step-from-name.")
        sizes = " to ".join(map(str, sorted({min(dump.sizes), max(dump.sizes)})))
        groups = f"{counted(dump.sizes.total(), 'group')} of {sizes}"
        notes.once(
            f"Read {counted(dump.responses, 'response')} in {groups}, from {counted(len(files), 'file')}."
        )
        yield dump


def read_entries(files: Sequence[Path], reading: Reading, notes: Notes) -> Iterator[Entry]:
    if len(files) > 1 and not reading.across_files:
        notes.once("Each file is grouped by itself. For shards that split groups, give --across-files.")
    reader = _Reader(files, reading, notes)
    for together in [files] if reading.across_files else [[file] for file in files]:
        for entry in reader.entries(together):
            if len(files) > 1:
                entry.where.setdefault("file", entry.source)
            yield entry


class _Reader:
    def __init__(self, files: Sequence[Path], reading: Reading, notes: Notes) -> None:
        self._reading, self._notes = reading, notes
        self._layouts: dict[object, Layout] = {}
        self._expected = [*KNOWN, *(name for names in reading.columns.values() for name in names)]
        self._splits = {} if reading.across_files else folder_names(files)

    def entries(self, files: Sequence[Path]) -> Iterator[Entry]:
        reading, notes = self._reading, self._notes
        with Spool[Piece]() as spool:
            gathering = Gathering(spool, notes, reading.group_size, "group" in reading.columns)
            holds: set[bool] = set()
            for file in files:
                source, defaults = "standard input" if str(file) == "-" else str(file), self._defaults(file)
                rows = read_rows(file, self._expected, encoding=reading.encoding, note=notes.once)
                for number, row in enumerate(rows):
                    try:
                        entry = self._take(row, number, source, defaults, gathering)
                    except BadFile:
                        raise
                    except ValueError as error:
                        raise BadFile(source, row.place, str(error)) from None
                    holds.add(entry is None)
                    if len(holds) > 1:
                        raise BadFile(
                            source,
                            row.place,
                            "rows that hold a group are mixed with rows that hold a response",
                        )
                    if entry:
                        yield entry
            yield from gathering.entries()

    def _defaults(self, file: Path) -> dict[str, object]:
        step = step_in_name(file) if self._reading.step_from_name else None
        return {"step": step, "split": self._splits.get(file.resolve().parent)}

    def _take(
        self, row: Row, number: int, source: str, defaults: dict[str, object], gathering: Gathering
    ) -> Entry | None:
        """The row's group, unless it is one response of a group."""
        if is_stored(row):
            named = {name for names in self._reading.columns.values() for name in names} - {NO_COLUMN}
            if named or self._reading.group_size:
                raise ValueError("was scored by manyways, so flags for columns and groups do not apply")
            self._notes.once("Groups that manyways has already scored.")
            entry = stored_entry(row, source, turned_off=self._reading.columns.keys())
            self._fill(entry.where, defaults)
            return entry
        layout = self._layout(row)
        piece = read_piece(row, layout, self._notes)
        self._fill(piece.shared, defaults)
        if layout.shape == "response":
            gathering.add(piece, row, layout, source, number)
            return None
        if size := self._reading.group_size:
            piece.shared["size"] = size
        return join([piece], source, self._notes)

    def _fill(self, own: dict[str, object], defaults: dict[str, object]) -> None:
        if defaults["step"] is not None:
            own["step"] = defaults["step"]
        if folder := defaults["split"]:
            self._notes.once(
                "The files are in several folders, so each folder is a split, unless --across-files."
            )
            own["split"] = folder if own.get("split") in (None, folder) else f"{folder}/{own['split']}"

    def _layout(self, row: Row) -> Layout:
        """Rows of JSON need not have the same keys."""
        shape = tuple(
            (name, tuple(cell) if isinstance(cell, dict) else ()) for name, cell in row.cells.items()
        )
        if (shape, row.is_text) not in self._layouts:
            if len(self._layouts) > _MOST_LAYOUTS:
                self._layouts.clear()
            layout = recognise(row, self._reading.columns)
            self._notes.once(layout.describe())
            if layout.is_tentative(row):
                return layout
            self._layouts[shape, row.is_text] = layout
        return self._layouts[shape, row.is_text]
