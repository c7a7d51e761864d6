"""Running a query that may only read, within limits. Runs in a worker."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from manyways_service.records import OverBudget
from manyways_service.verify.sql.tokens import first_word

Value = int | float | str | bytes | None
Row = tuple[Value, ...]

_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
_FORBIDDEN_FUNCTIONS = ("load_extension", "fts3_tokenizer", "random", "randomblob")
# What full-text search and the likes of pragma_table_info() ask for.
_READING_PRAGMAS = (
    "data_version page_size table_info table_xinfo table_list index_list index_info foreign_key_list"
).split()
_DATABASE_ERRORS = tuple(
    f"SQLITE_{name}" for name in ("CANTOPEN", "NOTADB", "CORRUPT", "IOERR", "BUSY", "PERM")
)
_VALUE_BYTES = 2**17
_MOST_VALUE_BYTES = 2**24
_LONGEST_PATTERN_BYTES = 1000
_STEPS_BETWEEN_CHECKS = 1000


class QueryFailed(Exception):
    """The query is faulty, or does more than read."""


class DatabaseFailed(Exception):
    """The error says nothing about the query."""


@contextmanager
def sorted_errors() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, ValueError) as error:
        name = getattr(error, "sqlite_errorname", "")
        if name in ("SQLITE_INTERRUPT", "SQLITE_TOOBIG"):
            raise OverBudget from None
        kind = DatabaseFailed if name.startswith(_DATABASE_ERRORS) else QueryFailed
        raise kind(str(error)[:200]) from None
    except OSError as error:
        raise DatabaseFailed(error.strerror) from None


def restrict(connection: sqlite3.Connection, database_bytes: int = 0) -> sqlite3.Connection:
    """Short values and patterns keep each step short, and SQLite can stop only between steps."""
    connection.execute("PRAGMA temp_store = MEMORY")
    connection.execute("PRAGMA query_only = ON")
    connection.text_factory = lambda data: data.decode(errors="surrogateescape")
    connection.setlimit(
        sqlite3.SQLITE_LIMIT_LENGTH, min(_VALUE_BYTES + 4 * database_bytes, _MOST_VALUE_BYTES)
    )
    connection.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, _LONGEST_PATTERN_BYTES)
    connection.set_authorizer(_authorise)
    return connection


def tables_read(connection: sqlite3.Connection, query: str) -> frozenset[str]:
    """The database's own tables and views that the query names, in lower case. It is compiled, not run."""
    own = connection.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')").fetchall()
    read = set()

    def note(action: int, table: str | None, *others: str | None) -> int:
        if action == sqlite3.SQLITE_READ and table:
            read.add(table.lower())
        return _authorise(action, table, *others)

    _check_is_a_query(query)
    connection.set_authorizer(note)
    try:
        connection.execute(f"EXPLAIN {query}").close()
    finally:
        connection.set_authorizer(_authorise)
    return frozenset(read.intersection(name.lower() for (name,) in own))


def after(cpu_seconds: float) -> Callable[[], bool]:
    """CPU time, so that load does not change a verdict."""
    deadline = time.process_time() + cpu_seconds
    return lambda: time.process_time() > deadline


def after_steps(steps: int) -> Callable[[], bool]:
    left = iter(range(steps // _STEPS_BETWEEN_CHECKS))
    return lambda: next(left, None) is None


def rows(connection: sqlite3.Connection, query: str, is_late: Callable[[], bool], most: int) -> Iterator[Row]:
    """SQLite stops itself when it is late, which spares the worker."""
    _check_is_a_query(query)
    connection.set_progress_handler(is_late, _STEPS_BETWEEN_CHECKS)
    for count, row in enumerate(connection.execute(query)):
        if count == most:
            raise OverBudget
        yield tuple([_levelled(value) if isinstance(value, float) else value for value in row])


def _levelled(number: float) -> int | float:
    """2.0 is 2, and the order in which a sum or a ratio is worked out makes no difference."""
    rounded = number if number.is_integer() else float(f"{number:.13g}")
    return int(rounded) if rounded.is_integer() else rounded


def _check_is_a_query(query: str) -> None:
    if first_word(query) not in ("select", "with", "values"):
        raise QueryFailed("it is not a query")


def _authorise(action: int, subject: str | None, *details: str | None) -> int:
    is_allowed = (
        action in _READING
        or (action == sqlite3.SQLITE_FUNCTION and details[0] not in _FORBIDDEN_FUNCTIONS)
        or (action == sqlite3.SQLITE_PRAGMA and subject in _READING_PRAGMAS)
        # Asked when json_each or another virtual table is first used. Nothing is written.
        or (action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master")
    )
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY
