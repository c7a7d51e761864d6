import asyncio
import contextvars

import pytest

from manyways_service.runtime.fair_queue import FairQueue, FairSemaphore, begin_request


def push_request(line, name, size):
    def push():
        begin_request(size)
        for _ in range(size):
            line.push(name)

    contextvars.copy_context().run(push)


def test_turns_go_by_halves_to_the_oldest_and_the_smallest():
    line = FairQueue()
    for name, size in [("a", 5), ("b", 6), ("c", 2), ("d", 1)]:
        push_request(line, name, size)
    assert "".join(line.pop() for _ in range(len(line))) == "adacacaabbbbbb"


def test_a_line_that_is_never_empty_does_not_grow():
    line = FairQueue()
    push_request(line, "large", 10)
    for number in range(2000):
        push_request(line, number, 1 + number % 2)
        for _ in range(1 + number % 2):
            line.pop()
    assert len(line) == 10 and max(map(len, line._orders)) < 30


@pytest.mark.anyio
@pytest.mark.parametrize("granted_first", [False, True])
async def test_a_waiter_that_leaves_loses_no_slot(granted_first):
    slots = FairSemaphore(1)
    await slots.acquire()
    leaving, staying = (asyncio.create_task(slots.acquire()) for _ in range(2))
    await asyncio.sleep(0)
    for step in (slots.release, leaving.cancel)[:: 1 if granted_first else -1]:
        step()
    await asyncio.wait_for(staying, 5)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(slots.acquire(), 0.01)
