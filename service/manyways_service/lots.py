from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def lots(items: Iterable[Item], size: Callable[[Item], float], full: float) -> Iterator[list[Item]]:
    """Runs of items, in order. Each ends with the item that fills it."""
    lot: list[Item] = []
    total = 0.0
    for item in items:
        lot.append(item)
        if (total := total + size(item)) >= full:
            yield lot
            lot, total = [], 0.0
    if lot:
        yield lot
