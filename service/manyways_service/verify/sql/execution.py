"""Running a query that may only read, within budgets. Runs in a worker."""

import hashlib
import re
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

from manyways_service.records import OverBudget
from manyways_service.verify.sql.databases import Database
from manyways_service.workers.clock import allow

Rule = Literal["set", "multiset", "list"]

_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_FORBIDDEN_FUNCTIONS = ("load_extension", "fts3_tokenizer", "random", "randomblob")
_DATABASE_ERRORS = tuple(
    f"SQLITE_{name}" for name in ("CANTOPEN", "NOTADB", "CORRUPT", "IOERR", "BUSY", "PERM")
)
_LONGEST_VALUE_BYTES = 2**24
_STEPS_BETWEEN_CHECKS = 10_000
_QUOTED_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|/\*.*?\*/""", re.DOTALL)


@dataclass(frozen=True)
class Limits:
    seconds: float
    rows: int


@dataclass(frozen=True)
class Outcome:
    digest: bytes = b""
    """Equal for results that are equal under the rule."""
    rows: int = 0
    error: str | None = None
    database_failed: bool = False
    """The error says nothing about the query."""


def execute(database: Database, query: str, rule: Rule, limits: Limits) -> Outcome:
    # SQLite stops itself at the limit, which spares the worker. The timer is for one endless step.
    allow(limits.seconds + 0.5)
    deadline = time.process_time() + limits.seconds
    try:
        with closing(database.connect()) as connection:
            connection.execute("PRAGMA temp_store = MEMORY")
            connection.text_factory = lambda data: data.decode(errors="surrogateescape")
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE_BYTES)
            connection.set_authorizer(_authorise)
            connection.set_progress_handler(lambda: time.process_time() > deadline, _STEPS_BETWEEN_CHECKS)
            return _outcome(connection.execute(query), rule, limits.rows)
    except (sqlite3.Error, ValueError) as error:
        name = getattr(error, "sqlite_errorname", "")
        if name in ("SQLITE_INTERRUPT", "SQLITE_TOOBIG"):
            raise OverBudget from None
        return Outcome(error=str(error)[:200], database_failed=name.startswith(_DATABASE_ERRORS))


def orders_its_rows(query: str) -> bool:
    """An ORDER BY in a subquery or a window does not order the result."""
    depth = 0
    for mark in re.findall(r"[()]|\border\s+by\b", _QUOTED_OR_COMMENT.sub(" ", query), re.IGNORECASE):
        depth += {"(": 1, ")": -1}.get(mark, 0)
        if depth == 0 and mark != ")":
            return True
    return False


def _authorise(action: int, _: str | None, name: str | None, *__: str | None) -> int:
    is_forbidden = action == sqlite3.SQLITE_FUNCTION and name in _FORBIDDEN_FUNCTIONS
    return sqlite3.SQLITE_OK if action in _READING and not is_forbidden else sqlite3.SQLITE_DENY


def _outcome(cursor: sqlite3.Cursor, rule: Rule, most_rows: int) -> Outcome:
    if cursor.description is None:
        return Outcome(error="it is not a query")
    rows: list[bytes] = []
    for row in cursor:
        if len(rows) == most_rows:
            raise OverBudget
        # As in Python, which both benchmarks compare in, 2.0 equals 2.
        values = [int(value) if isinstance(value, float) and value.is_integer() else value for value in row]
        rows.append(hashlib.blake2b(ascii(values).encode(), digest_size=16).digest())
    arranged = rows if rule == "list" else sorted(set(rows) if rule == "set" else rows)
    return Outcome(hashlib.blake2b(b"".join(arranged)).digest(), len(rows))
