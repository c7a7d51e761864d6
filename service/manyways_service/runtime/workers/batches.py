"""Sending many small pieces of work to the readers in few trips, each piece with a budget of its own."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from manyways.concurrency import gather_or_cancel
from manyways_service.records import OverBudget, Result, Runtime
from manyways_service.runtime.batching import batches_by_size
from manyways_service.runtime.workers.clock import interrupted_after, reading_budget

Item = TypeVar("Item")


async def read_each(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    characters: Callable[[Item], int],
    characters_a_trip: int,
    runtime: Runtime,
) -> list[Result | None]:
    """The function's result for each item, or None where it ran past that item's budget."""

    async def send(batch: list[tuple[Item, int]]) -> list[Result | None]:
        try:
            return await runtime.read(_each, function, batch, runtime.settings.text_seconds)
        except OverBudget:  # It was stuck where no interrupt reaches, and its reader was killed.
            if len(batch) == 1:
                return [None]
            return [found for (found,) in await gather_or_cancel(send([own]) for own in batch)]

    batches = batches_by_size(
        ((item, characters(item)) for item in items), lambda own: own[1], characters_a_trip
    )
    return [found for batch in await gather_or_cancel(map(send, batches)) for found in batch]


def _each(
    function: Callable[[Item], Result], batch: list[tuple[Item, int]], text_seconds: float
) -> list[Result | None]:
    results: list[Result | None] = []
    for item, characters in batch:
        try:
            with interrupted_after(reading_budget(text_seconds, characters)):
                result = function(item)
        except (OverBudget, RecursionError):
            results.append(None)
        else:
            results.append(result)
    return results
