"""What a reference expects, and whether a query meets it. Both run in a worker."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Literal

from manyways_service.runtime.workers.clock import allow
from manyways_service.verify.sql.databases import Database
from manyways_service.verify.sql.execution import (
    DatabaseFailed,
    QueryFailed,
    Row,
    after,
    restrict,
    rows,
    sorted_errors,
    tables_read,
)
from manyways_service.verify.sql.finding import last_fenced
from manyways_service.verify.sql.guesses import KEPT_ROWS, Trials
from manyways_service.verify.sql.invention import Inventor
from manyways_service.verify.sql.results import Comparison, Summary, is_blank, matches, summarise
from manyways_service.verify.sql.tokens import orders_its_rows, with_comparisons_joined, without_distinct

_TIMES_THE_REFERENCE = 10
# An honest query may scan and join what the reference looks up in an index.
_BYTES_A_SECOND = 25 * 2**20
# The worker's own timer ends it, so it is only for one endless step, which SQLite cannot interrupt.
_GRACE_SECONDS = 0.25
_TRIAL_SECONDS = 5.0


@dataclass(frozen=True)
class Setup:
    databases: Sequence[Database]
    rule: Literal["bird", "spider"]
    keep_distinct: bool
    base_seconds: float
    most_seconds: float
    most_rows: int

    def prepared(self, query: str) -> str:
        query = with_comparisons_joined(query) if self.rule == "spider" else query
        return query if self.keep_distinct else without_distinct(query)


@dataclass(frozen=True)
class Expectation:
    query: str
    comparison: Comparison
    summaries: Sequence[Summary]
    """One for each database."""
    seconds: float
    """What a query may take, if it reads any of `tables`."""
    tables: frozenset[str]
    first_rows: tuple[Row, ...]
    seeds: tuple[int, ...] = ()
    """Of the invented databases that expose a guess."""


@dataclass(frozen=True)
class Unusable:
    cause: str
    """It completes "The reference ..."."""


def expect(reference: str, setup: Setup) -> Expectation | Unusable | DatabaseFailed:
    try:
        expected, tells_enough = _run_reference(setup.prepared(last_fenced(reference) or reference), setup)
        if tells_enough or not expected.tables:
            return expected
        with _trials(expected, setup) as trials:
            seeds = trials.telling_seeds()
    except QueryFailed as error:
        return Unusable(f"does not run: {error}")
    except DatabaseFailed as error:
        return error
    if seeds or (seeds is None and not is_blank(expected.first_rows)):
        return replace(expected, seeds=seeds or ())
    gives = "the same result" if expected.first_rows else "no rows"
    return Unusable(f"gives {gives} on the database and on invented ones, so a guess would match it")


def meets(query: str, expected: Expectation, setup: Setup) -> bool | DatabaseFailed:
    query = setup.prepared(query)
    try:
        with _opened(setup.databases[0]) as connection:
            tables = tables_read(connection, query)
        is_related = bool(tables & expected.tables) or not expected.tables
        seconds = expected.seconds if is_related else min(setup.base_seconds, expected.seconds)
        allow(seconds + _GRACE_SECONDS)
        is_late = after(seconds)
        for database, summary in zip(setup.databases, expected.summaries, strict=True):
            with _opened(database) as connection:
                found = rows(connection, query, is_late, setup.most_rows)
                if not (matches(found, summary, expected.comparison) and is_related):
                    return False
        if not expected.seeds or query == expected.query:
            return True
        with _trials(expected, setup) as trials:
            return not trials.is_a_guess(query, tables, expected.seeds)
    except QueryFailed:
        return False
    except DatabaseFailed as error:
        return error


def _run_reference(query: str, setup: Setup) -> tuple[Expectation, bool]:
    """Also whether the real databases already rule out a guess, by giving different results."""
    comparison: Comparison = (
        "set" if setup.rule == "bird" else "list" if orders_its_rows(query) else "multiset"
    )
    # Half, so that a query as slow as its reference is never at the limit.
    allow(setup.most_seconds / 2 + _GRACE_SECONDS)
    is_late, start = after(setup.most_seconds / 2), time.process_time()
    summaries, starts = [], []
    with _opened(setup.databases[0]) as connection:
        tables = tables_read(connection, query)
        size = sum(database.size for database in setup.databases)
    for database in setup.databases:
        with _opened(database) as connection:
            found = rows(connection, query, is_late, setup.most_rows)
            starts.append(tuple(islice(found, KEPT_ROWS)))
            summaries.append(summarise(chain(starts[-1], found), comparison))
    seconds = (
        setup.base_seconds + _TIMES_THE_REFERENCE * (time.process_time() - start) + size / _BYTES_A_SECOND
    )
    expected = Expectation(query, comparison, summaries, min(seconds, setup.most_seconds), tables, starts[0])
    return expected, len({frozenset(() if is_blank(first) else first) for first in starts}) > 1


@contextmanager
def _opened(database: Database) -> Iterator[sqlite3.Connection]:
    with sorted_errors(), closing(database.connect()) as connection:
        yield restrict(connection, database.size)


@contextmanager
def _trials(expected: Expectation, setup: Setup) -> Iterator[Trials]:
    allow(_TRIAL_SECONDS)
    with _opened(setup.databases[0]) as real:
        inventor = Inventor(real, expected.query, expected.tables, expected.first_rows)
        yield Trials(inventor, expected.query, expected.tables, expected.first_rows, setup.rule == "spider")
