"""The databases that the server declares."""

import sqlite3
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

EXAMPLE = "shop"

_SUFFIXES = (".sqlite", ".sqlite3", ".db")


@dataclass(frozen=True)
class Database:
    path: Path | None
    """None for the example."""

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


def database_names(folder: Path | None) -> set[str]:
    if folder is None:
        return {EXAMPLE}
    return {entry.stem for entry in folder.iterdir() if find_database(folder, entry.stem)}
