"""Small databases with a real one's tables and other rows, on which a guessed result stops being right.

Their rows mix real values with the reference's own constants, so that its conditions are often met. A
table's rows depend only on the database, the reference and the seed.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from manyways_service.verify.sql.execution import Row, Value, restrict
from manyways_service.verify.sql.tokens import tokens

_SAMPLED_ROWS = 8
_MOST_EXTRA_ROWS = 20
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_START_OF_A_DATE = re.compile(r"(\d{4})(-\d\d(?:-\d\d)?)?-?%?")


@dataclass(frozen=True)
class _Column:
    name: str
    type: str
    is_primary: bool
    is_key: bool
    samples: list[Value]


class Inventor:
    def __init__(
        self, real: sqlite3.Connection, reference: str, its_tables: Collection[str], result: Sequence[Row]
    ) -> None:
        """`result` is the start of the reference's real result."""
        self._real = real
        self._views = dict(real.execute("SELECT lower(name), sql FROM sqlite_master WHERE type = 'view'"))
        self._tables: dict[str, list[_Column]] = {}
        self._result = [value for row in result for value in row if value is not None]
        words = tokens(reference)
        self._joined = set(_joined_names(words))
        tables = sorted(set(its_tables) - self._views.keys())
        columns = [column for table in tables for column in self._columns(table)]
        self._named = {_name(word) for word in words}
        self._constants = _constants_by_column(words, {column.name for column in columns})
        self._key_constants = [
            value for column in columns if self._is_key(column) for value in self._sought(column)
        ]

    def invent(self, seed: int, tables: Collection[str]) -> sqlite3.Connection:
        shared = Random(seed)
        keys: list[Value] = [*shared.sample(range(1, 5), shared.randint(1, 4))]
        keys += shared.sample(self._key_constants, min(len(self._key_constants), shared.choice([0, 4, 4, 4])))
        keys = list({str(key): key for key in keys if key is not None}.values())
        connection = sqlite3.connect(":memory:", isolation_level=None)
        connection.execute("BEGIN")
        for table in sorted(set(tables) - self._views.keys()):
            columns = self._columns(table)
            declared = ", ".join(f"{_quoted(column.name)} {column.type}" for column in columns)
            connection.execute(f"CREATE TABLE {_quoted(table)} ({declared})")
            connection.executemany(
                f"INSERT INTO {_quoted(table)} VALUES ({', '.join('?' * len(columns))})",
                self._rows(columns, keys, Random(f"{seed} {table}")),
            )
        for view in self._views.values():
            connection.execute(view)
        connection.execute("COMMIT")
        return restrict(connection)

    def _rows(self, columns: list[_Column], keys: list[Value], draw: Random) -> list[list[Value]]:
        """Every table has each of `keys` as a primary key, so that foreign keys have their rows."""
        count = len(keys) + draw.randint(0, draw.choice([2, _MOST_EXTRA_ROWS, _MOST_EXTRA_ROWS]))
        primary = [at for at, column in enumerate(columns) if column.is_primary]
        filled: list[list[Value]] = []
        for at, column in enumerate(columns):
            if primary == [at]:
                filled.append([*keys, *draw.sample(range(5, 100), count - len(keys))])
            elif self._is_key(column):
                filled.append(draw.choices(keys + [None] * (None in self._sought(column)), k=count))
            else:
                filled.append(self._values(column, count, draw))
        rows = [list(row) for row in zip(*filled, strict=True)]
        return (
            list({tuple(str(row[at]) for at in primary): row for row in rows}.values()) if primary else rows
        )

    def _values(self, column: _Column, count: int, draw: Random) -> list[Value]:
        usual = column.samples or [1, 2, 3]
        if column.name in self._named:  # A query that spells out the result must find it to be seen.
            usual = usual + [value for value in self._result if _is_like(value, usual[0])][:_SAMPLED_ROWS]
        sought, eagerness = self._sought(column), draw.choice([0.2, 0.6, 0.9])
        return [
            draw.choice(sought) if sought and draw.random() < eagerness else _varied(draw.choice(usual), draw)
            for _ in range(count)
        ]

    def _sought(self, column: _Column) -> list[Value]:
        sample = column.samples[0] if column.samples else None
        return [near for constant in self._constants[column.name] for near in _near(constant, sample)]

    def _is_key(self, column: _Column) -> bool:
        return column.is_key or column.name in self._joined

    def _columns(self, table: str) -> list[_Column]:
        if table not in self._tables:
            ask = self._real.execute
            foreign = {
                name for (name,) in ask('SELECT lower("from") FROM pragma_foreign_key_list(?)', [table])
            }
            described = ask("SELECT name, type, pk FROM pragma_table_xinfo(?) WHERE hidden != 1", [table])
            sampled = ask(f"SELECT * FROM {_quoted(table)} LIMIT {_SAMPLED_ROWS}").fetchall()
            self._tables[table] = [
                _Column(
                    name.lower(),
                    _quoted(kind) if kind else "",
                    bool(primary),
                    bool(primary) or name.lower() in foreign,
                    [_storable(row[at]) for row in sampled if row[at] is not None],
                )
                for at, (name, kind, primary) in enumerate(described.fetchall())
            ]
        return self._tables[table]


def _constants_by_column(words: list[str], columns: set[str]) -> defaultdict[str, list[Value]]:
    """Each constant goes to the column named last before it, or after it in `20 < price`."""
    found: defaultdict[str, list[Value]] = defaultdict(list)
    column = ""
    for at, word in enumerate(words):
        if word[0] != "'" and _name(word) in columns:
            column = _name(word)
            continue
        before, following = "".join(words[at - 1 : at]).lower(), words[at + 1 : at + 6]
        own = column
        if following[:1] in (["<"], [">"], ["="]):
            own = next((name for name in map(_name, following) if name in columns), column)
        if word[0] in "'\"" and not re.fullmatch(r"(?:%[a-zA-Z]\W?)+", word[1:-1]):  # Not a date's format.
            found[own].append(word[1:-1].replace(word[0] * 2, word[0]))
        elif word.lower() == "null" and before == "is":
            found[own].append(None)
        elif word[0].isdecimal() and len(word) < 16 and before != "limit":
            with suppress(ValueError):
                number = float(word) if "." in word else int(word)
                found[own].append(-number if before == "-" else number)
    return found


def _joined_names(words: list[str]) -> Iterator[str]:
    """The columns in `a.x = b.y`, since many databases declare no foreign keys."""
    for at, word in enumerate(words[:-3]):
        if word == "=" and words[at + 2] == ".":
            yield from (_name(words[at - 1]), _name(words[at + 3]))


def _near(constant: Value, sample: Value) -> list[Value]:
    """Values on both sides of a comparison with the constant, in the form that the column has."""
    if (
        isinstance(sample, str)
        and _DATE.match(sample)
        and (date := _START_OF_A_DATE.fullmatch(str(constant)))
    ):
        year, rest = int(date[1]), date[2] or ""
        return [f"{year + step:04}{rest}{sample[4 + len(rest) :]}" for step in (0, 0, -1, 1)]
    if isinstance(constant, int | float):
        return [constant, constant, constant - 1, constant + 1, constant * 2]
    if isinstance(constant, str) and "%" in constant:
        return [constant.replace("%", filler) for filler in ("", "x")]
    return [constant]


def _varied(value: Value, draw: Random) -> Value:
    if draw.random() < 0.5:
        return value
    if isinstance(value, int | float) and abs(value) < 2**62:
        return value + draw.randint(1, 50)
    if isinstance(value, str) and _DATE.match(value):
        return f"{int(value[:4]) + draw.randint(-9, 9):04}{value[4:]}"
    if isinstance(value, str) and not value.startswith(("[", "{")):  # JSON must stay JSON.
        return f"{value}{draw.randint(1, 9)}"
    return value


def _is_like(value: Value, sample: Value) -> bool:
    if isinstance(value, str) and isinstance(sample, str):
        return value.isprintable() and value[:1].isalpha() == sample[:1].isalpha()
    return isinstance(value, int | float) and isinstance(sample, int | float) and abs(value) < 2**62


def _storable(value: Value) -> Value:
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _name(word: str) -> str:
    return word.strip('"`[]').lower()


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))
