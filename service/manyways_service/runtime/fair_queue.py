"""Fair queueing, wherever requests wait for the same thing.

The oldest request and the smallest are served in alternation. So a large request cannot starve a small one,
nor small ones a large one. Equal shares would do that too, but under overload every request would then get
part of the way and none finish before its deadline.
"""

import asyncio
import heapq
import itertools
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import Generic, TypeVar

Item = TypeVar("Item")

_request: ContextVar[tuple[float, int]] = ContextVar("request", default=(0.0, 0))


def begin_request(size: int) -> None:
    """Count what this task and its children wait for as one request, which arrives now."""
    _request.set((time.monotonic(), size))


class FairQueue(Generic[Item]):
    def __init__(self) -> None:
        self._items: dict[int, Item] = {}
        self._numbers = itertools.count()
        self._orders: list[list[tuple[float, int]]] = [[], []]
        self._turns = itertools.cycle(self._orders)

    def __len__(self) -> int:
        return len(self._items)

    def push(self, item: Item) -> None:
        number = next(self._numbers)
        self._items[number] = item
        for order, rank in zip(self._orders, _request.get(), strict=True):
            heapq.heappush(order, (rank, number))

    def pop(self) -> Item:
        order = next(self._turns)
        while (number := heapq.heappop(order)[1]) not in self._items:
            pass
        if len(order) > 2 * len(self._items):  # Mostly items that left by the other order.
            order[:] = sorted(entry for entry in order if entry[1] in self._items)
        return self._items.pop(number)


class FairSemaphore:
    """A semaphore whose waiters stand in a `FairQueue`."""

    def __init__(self, count: int) -> None:
        self._free = count
        self.waiting: FairQueue[asyncio.Future[None]] = FairQueue()

    async def acquire(self) -> None:
        if self._free:
            self._free -= 1
            return
        granted = asyncio.get_running_loop().create_future()
        self.waiting.push(granted)
        try:
            await granted
        except asyncio.CancelledError:
            if not granted.cancelled():
                self.release()
            raise

    def release(self) -> None:
        while self.waiting:
            if not (granted := self.waiting.pop()).done():
                granted.set_result(None)
                return
        self._free += 1

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        await self.acquire()
        try:
            yield
        finally:
            self.release()
