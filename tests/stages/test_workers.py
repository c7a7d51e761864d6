import asyncio
import math
import operator
import os
import re
import signal
import time
import unicodedata
from functools import partial
from types import SimpleNamespace

import pytest

from manyways import Unavailable
from manyways_service.records import OverBudget
from manyways_service.runtime.workers.batches import read_each
from manyways_service.runtime.workers.pool import WorkerPool
from manyways_service.runtime.workers.results import ResultCache
from manyways_service.verify import warm_up

pytestmark = pytest.mark.anyio


@pytest.fixture
async def pool():
    running = WorkerPool(1, cpu_seconds=0.3, memory_bytes=2**30, warm_ups=[warm_up])
    await running.start()
    yield running
    await running.close()


async def test_a_call_stuck_in_c_code_is_killed_and_the_pool_goes_on(pool):
    with pytest.raises(OverBudget):
        await pool.run(pow, 7, 10**8)
    assert await pool.run(math.sqrt, 4) == 2


async def test_waiting_costs_no_budget(pool):
    assert await pool.run(time.sleep, 0.6) is None


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="only Linux enforces the memory cap")
async def test_memory_is_capped(pool):
    with pytest.raises(OverBudget):
        await pool.run(bytes, 2**31)


async def test_a_worker_killed_from_outside_changes_no_result(pool):
    os.kill(pool.pids[0], signal.SIGKILL)
    survivor = await pool.run(os.getpid)
    call = asyncio.create_task(pool.run(time.sleep, 0.5))
    await asyncio.sleep(0.1)
    os.kill(survivor, signal.SIGKILL)
    assert await call is None
    assert pool.pids != [survivor]


async def test_a_stopped_worker_is_replaced_and_a_slow_one_is_not(pool, monkeypatch):
    monkeypatch.setattr("manyways_service.runtime.workers.pool._STALL_SECONDS", 0.2)
    [first] = pool.pids
    runtime = SimpleNamespace(read=pool.run, settings=SimpleNamespace(text_seconds=0.8))
    assert await read_each(partial(re.findall, "(a+)+b"), ["a" * 60], len, 100, runtime) == [None]
    assert pool.pids == [first]
    os.kill(first, signal.SIGSTOP)
    assert await pool.run(os.getpid) != first


async def test_one_crash_is_the_workers_fault_and_two_are_the_calls(pool):
    call = asyncio.create_task(pool.run(time.sleep, 0.5))
    await asyncio.sleep(0.1)
    os.kill(pool.pids[0], signal.SIGSEGV)
    assert await call is None
    with pytest.raises(OverBudget):
        await pool.run(os.abort)


async def test_workers_that_keep_dying_are_an_error_and_not_a_verdict(pool):
    with pytest.raises(Unavailable):
        await pool.run(os._exit, 1)


async def test_an_abandoned_calls_reply_reaches_no_one_else(pool):
    abandoned = asyncio.create_task(pool.run(time.sleep, 0.2))
    await asyncio.sleep(0.05)
    abandoned.cancel()
    assert await pool.run(abs, -3) == 3


async def test_a_bug_is_raised_with_its_traceback(pool):
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        await pool.run(divmod, 1, 0)


async def test_closing_ends_the_workers(pool):
    [pid] = pool.pids
    await pool.close()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


@pytest.mark.parametrize("room, is_cached", [(10_000, True), (0, False)])
async def test_a_result_is_remembered_by_its_arguments_if_there_is_room(pool, room, is_cached):
    cache = ResultCache(pool, room)
    first = await cache.get(os.urandom, 16)
    assert len(await cache.get(os.urandom, 17)) == 17
    assert (await cache.get(os.urandom, 16) == first) == is_cached


async def read_in_one_trip(pool, calls):
    runtime = SimpleNamespace(read=pool.run, settings=SimpleNamespace(text_seconds=0.1))
    return await read_each(operator.call, calls, lambda _: 1, 100, runtime)


async def test_an_item_that_overruns_is_interrupted_and_its_reader_lives(pool):
    before = pool.pids
    calls = [partial(abs, -1), partial(re.findall, "(a+)+b", "a" * 60), partial(abs, -2)]
    assert await read_in_one_trip(pool, calls) == [1, None, 2]
    assert pool.pids == before


async def test_an_item_that_cannot_be_interrupted_takes_no_other_with_it(pool):
    before = pool.pids
    calls = [partial(abs, -1), partial(unicodedata.normalize, "NFC", "\u0f73" * 200_000), partial(abs, -2)]
    assert await read_in_one_trip(pool, calls) == [1, None, 2]
    assert pool.pids != before
