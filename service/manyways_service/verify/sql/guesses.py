"""Telling a query that works its result out from one that guesses it, by trying it on invented databases."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass

from manyways_service.records import OverBudget
from manyways_service.verify.sql.execution import QueryFailed, Row, after_steps, rows, sorted_errors
from manyways_service.verify.sql.invention import Inventor
from manyways_service.verify.sql.results import is_blank

KEPT_ROWS = 200
"""Of a real result."""

_MOST_SEEDS = 60
_TRIALS = 9
_STEPS = 300_000
_MOST_ROWS = 5000


@dataclass(frozen=True)
class Trials:
    """One reference's invented databases. Results are compared as sets, whatever the rule."""

    inventor: Inventor
    reference: str
    tables: frozenset[str]
    real: tuple[Row, ...]
    """The start of its real result."""
    ignores_column_order: bool

    def telling_seeds(self) -> tuple[int, ...] | None:
        """Where the reference's result is not its real one. None if it runs on no invented database."""
        seeds, has_run = [], False
        for seed in range(_MOST_SEEDS):
            if (found := self._result(self.reference, seed, self.tables)) is not None:
                has_run = True
                if found != self._as_set(self.real) and not (is_blank(self.real) and is_blank(list(found))):
                    seeds.append(seed)
            if len(seeds) == _TRIALS:
                break
        return tuple(seeds) if has_run else None

    def is_a_guess(self, query: str, tables: frozenset[str], seeds: Collection[int]) -> bool:
        if is_blank(self.real):  # Most wrong queries give this too, so it must follow the reference.
            return any(
                self._result(query, seed, tables) != self._result(self.reference, seed, self.tables)
                for seed in seeds
            )
        # An honest query may part from the reference on other rows. It does not keep to the real result.
        real, lead = self._as_set(self.real), 0
        for done, seed in enumerate(seeds, 1):
            found = self._result(query, seed, tables) or set()
            if any(value is not None for row in found for value in row):
                clings = found <= real and found != self._result(self.reference, seed, self.tables)
                lead += 1 if clings else -1
            if abs(lead) > len(seeds) - done:
                break
        return lead > 0

    def _result(self, query: str, seed: int, tables: frozenset[str]) -> set[Row] | None:
        try:
            with sorted_errors(), closing(self.inventor.invent(seed, tables)) as connection:
                return self._as_set(list(rows(connection, query, after_steps(_STEPS), _MOST_ROWS)))
        except (QueryFailed, OverBudget):
            return None

    def _as_set(self, found: Collection[Row]) -> set[Row]:
        return {tuple(sorted(row, key=ascii)) for row in found} if self.ignores_column_order else set(found)
