"""When two results are equal. A reference's is kept as digests, since it travels to other workers."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, permutations
from typing import Literal

from manyways_service.verify.sql.execution import Row

Comparison = Literal["set", "multiset", "list"]
"""A set's columns are in order. Those of the other two, which are Spider's, may be in any order."""


@dataclass(frozen=True)
class Summary:
    rows: bytes
    columns: bytes = b""
    """The same in any order of the columns."""


def summarise(rows: Iterable[Row], comparison: Comparison) -> Summary:
    if comparison == "set":
        return Summary(_joined(sorted(set(map(_digest, rows)))))
    return next(_arrangements(list(rows), comparison))


def matches(rows: Iterable[Row], expected: Summary, comparison: Comparison) -> bool:
    if comparison == "set":
        return summarise(rows, comparison) == expected
    for summary in _arrangements(list(rows), comparison):
        if summary == expected or summary.columns != expected.columns:
            return summary == expected
    return False


def is_blank(rows: Sequence[Row]) -> bool:
    """What a query gives when nothing meets its conditions: no rows, or an aggregate of none."""
    return len(rows) < 2 and all(value in (None, 0) for row in rows for value in row)


def _arrangements(rows: list[Row], comparison: Comparison) -> Iterator[Summary]:
    """The columns are sorted by what they hold, so that only those that look alike need to be permuted."""
    arrange = list if comparison == "list" else sorted
    contents = [_digest(sorted(map(ascii, row))) for row in rows]
    marks = [
        _joined(arrange(map(_digest, zip(column, contents, strict=True))))
        for column in zip(*rows, strict=True)
    ]
    order = sorted(range(len(marks)), key=marks.__getitem__)
    alike = [list(group) for _, group in groupby(order, key=marks.__getitem__)]
    for columns in _orders(alike):
        digests = (_digest([row[at] for at in columns]) for row in rows)
        yield Summary(_joined(arrange(digests)), _joined(sorted(marks)))


def _orders(groups: list[list[int]]) -> Iterator[list[int]]:
    """As `itertools.product` would give, which lists every permutation before it starts."""
    tied = next((at for at, group in enumerate(groups) if len(group) > 1), None)
    if tied is None:
        yield list(chain(*groups))
        return
    for own in permutations(groups[tied]):
        for rest in _orders(groups[tied + 1 :]):
            yield [*chain(*groups[:tied]), *own, *rest]


def _digest(values: object) -> bytes:
    return hashlib.blake2b(ascii(values).encode(), digest_size=16).digest()


def _joined(digests: Iterable[bytes]) -> bytes:
    return hashlib.blake2b(b"".join(digests), digest_size=16).digest()
