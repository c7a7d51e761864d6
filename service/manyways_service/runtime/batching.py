from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def batches_by_size(
    items: Iterable[Item], size: Callable[[Item], float], full: float
) -> Iterator[list[Item]]:
    """The items, in order, in batches. Each ends with the item that fills it."""
    batch: list[Item] = []
    total = 0.0
    for item in items:
        batch.append(item)
        if (total := total + size(item)) >= full:
            yield batch
            batch, total = [], 0.0
    if batch:
        yield batch
