"""The databases that the server declares."""

import sqlite3
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from manyways_service.runtime.fingerprint import file_digest
from manyways_service.runtime.resource import Resource

EXAMPLE = "shop"

_SUFFIXES = (".sqlite", ".sqlite3", ".db")


@dataclass(frozen=True)
class Database:
    path: Path | None
    """None for the example."""

    @property
    def size(self) -> int:
        return 0 if self.path is None else self.path.stat().st_size

    def connect(self) -> sqlite3.Connection:
        if self.path is not None:
            return sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True)
        connection = sqlite3.connect(":memory:")
        connection.executescript(files(__package__).joinpath("shop.sql").read_text(encoding="utf-8"))
        return connection


def find_database(folder: Path | None, name: str) -> Database | None:
    """NAME.sqlite in the folder, or NAME/NAME.sqlite as BIRD and Spider lay theirs out."""
    if folder is None:
        return Database(None) if name == EXAMPLE else None
    paths = (place / f"{name}{suffix}" for place in (folder, folder / name) for suffix in _SUFFIXES)
    return next((Database(path.resolve()) for path in paths if path.is_file()), None)


def find_suite(folder: Path | None, name: str) -> list[Database]:
    """The database, then the others in its own subfolder, where Spider's test suites keep theirs."""
    if (first := find_database(folder, name)) is None:
        return []
    others = [] if folder is None else [Database(path.resolve()) for path in _files_in(folder / name)]
    return list(dict.fromkeys([first, *others]))


def database_names(folder: Path | None) -> set[str]:
    if folder is None:
        return {EXAMPLE}
    names = (entry.name if entry.is_dir() else entry.stem for entry in folder.iterdir())
    return {name for name in names if find_database(folder, name)}


class Databases(Resource):
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def identity(self) -> object:
        """By name and content, so that copies on other replicas agree."""
        files = database_files(self._folder)
        return {path.relative_to(self._folder or "").as_posix(): file_digest(path) for path in files}


def database_files(folder: Path | None) -> list[Path]:
    """Every file under the folder that a verdict can depend on, in a fixed order. The example has none."""
    if folder is None:
        return []
    places = [folder, *(folder / name for name in sorted(database_names(folder)))]
    found = [path for place in places for path in _files_in(place)]
    logs = (path.with_name(f"{path.name}-wal") for path in found)
    # Merely reading a database in WAL mode leaves an empty log.
    return found + [log for log in logs if log.is_file() and log.stat().st_size]


def _files_in(place: Path) -> list[Path]:
    entries = place.iterdir() if place.is_dir() else ()
    # macOS puts a "._" twin of each file in an archive.
    return sorted(e for e in entries if e.suffix in _SUFFIXES and not e.name.startswith(".") and e.is_file())
