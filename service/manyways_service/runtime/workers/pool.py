"""The pool of workers.

Each has its own pipes, so one that dies takes nothing with it. (pebble 5.2 shares one channel, and its
pool stays broken once an idle worker is killed.) Workers are plain subprocesses: they inherit no CUDA
state, and never import the caller's main script.
"""

import asyncio
import contextlib
import logging
import os
import pickle
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable, Sequence
from typing import Any, cast

import psutil

from manyways.errors import Unavailable
from manyways_service.records import Arguments, CallFailed, OverBudget, Result
from manyways_service.runtime.fair_queue import FairSemaphore
from manyways_service.runtime.resource import Resource
from manyways_service.runtime.workers import child

logger = logging.getLogger(__name__)

_START_SECONDS = 120
_STALL_SECONDS = 20
# How big-number code dies when it runs out of stack or memory.
_CRASHES = (-signal.SIGSEGV, -signal.SIGABRT)


class WorkerPool(Resource):
    def __init__(
        self,
        size: int,
        cpu_seconds: float,
        memory_bytes: int,
        warm_ups: Sequence[Callable[[], None]],
        grows_with_size: bool = False,
    ) -> None:
        """`warm_ups` run once in each worker, so that imports count against no budget. 0 is no limit."""
        self._size = size
        self._arguments = [
            *map(str, (cpu_seconds, grows_with_size, memory_bytes)),
            *(f"{own.__module__}:{own.__name__}" for own in warm_ups),
        ]
        self._slots = FairSemaphore(2 * size)  # Each worker's next call stands ready.
        self._idle: asyncio.Queue[Process] = asyncio.Queue()
        self._ready: set[Process] = set()
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def waiting(self) -> int:
        return len(self._slots.waiting)

    @property
    def pids(self) -> list[int]:
        """The workers that are alive and past their start-up."""
        return sorted(worker.pid for worker in self._ready)

    async def start(self) -> None:
        loop = asyncio.get_running_loop()
        started: list[asyncio.Future[None]] = [loop.create_future() for _ in range(self._size)]
        self._tasks.update(asyncio.create_task(self._keep_one_alive(future)) for future in started)
        await asyncio.gather(*started)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def why_not_ready(self) -> str | None:
        return None if self._ready else "None of a pool's worker processes is alive"

    async def run(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        await self._slots.acquire()
        # A caller that goes away must not leave a reply in the pipe for the next one to read.
        call = asyncio.create_task(self._call((function, arguments)))
        self._tasks.add(call)
        call.add_done_callback(self._end_call)
        status, value = await asyncio.shield(call)
        if status == "over_budget":
            raise OverBudget
        if status == "raised":
            raise CallFailed(f"A call failed in a worker:\n{value}")
        return cast(Result, value)

    def _end_call(self, call: asyncio.Task[Any]) -> None:
        self._tasks.discard(call)
        self._slots.release()

    async def _call(self, message: object) -> tuple[child.Status, Any]:
        request = child.frame(message)
        attempts = self._size + 2  # Every worker may have died at once, unnoticed as yet.
        crashes = 0
        for _ in range(attempts):
            while (worker := await self._idle.get()).returncode is not None:
                pass
            if (reply := await self._exchange(worker, request)) is not None:
                return reply
            crashes += worker.returncode in _CRASHES
            # One crash may have been the worker's fault. Two are the call's.
            if worker.returncode == -signal.SIGPROF or crashes == 2:
                return "over_budget", None
        raise Unavailable("worker_failed", f"{attempts} workers in a row died or stalled")

    async def _exchange(self, worker: Process, request: bytes) -> tuple[child.Status, Any] | None:
        """The worker's reply, or None if it has ended."""
        assert worker.stdin
        watchdog = _Watchdog(worker)
        try:
            worker.stdin.write(request)
            reply = await _receive(worker)
        except asyncio.IncompleteReadError:
            await worker.wait()
            return None
        finally:
            watchdog.stop()
        self._idle.put_nowait(worker)
        return reply

    async def _keep_one_alive(self, started: asyncio.Future[None]) -> None:
        while True:
            try:
                await self._run_one(started)
            except (OSError, asyncio.IncompleteReadError) as error:
                if not started.done():
                    started.set_exception(Unavailable("worker_failed", f"A worker did not start: {error!r}"))
                    return
                logger.error("A worker did not start: %r", error)
                await asyncio.sleep(1)

    async def _run_one(self, started: asyncio.Future[None]) -> None:
        worker = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", child.__name__, *self._arguments),
            stdin=PIPE,
            stdout=PIPE,
            env=os.environ | _environment(),
            start_new_session=True,  # Ctrl-C is for the parent. Workers end when their input closes.
        )
        try:
            await asyncio.wait_for(_receive(worker), _START_SECONDS)
            self._ready.add(worker)
            self._idle.put_nowait(worker)
            if not started.done():
                started.set_result(None)
            logger.warning("Worker %d ended with status %d; replacing it", worker.pid, await worker.wait())
        finally:
            self._ready.discard(worker)
            await _end(worker)


class _Watchdog:
    """Kills a worker that is stopped or blocked, where no CPU timer fires. A busy host only slows one."""

    def __init__(self, worker: Process) -> None:
        self._worker = worker
        self._check_later(None)

    def stop(self) -> None:
        self._timer.cancel()

    def _check_later(self, used: float | None) -> None:
        self._timer = asyncio.get_running_loop().call_later(_STALL_SECONDS, self._check, used)

    def _check(self, used_before: float | None) -> None:
        with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError):
            times = psutil.Process(self._worker.pid).cpu_times()
            if times.user + times.system == used_before:
                self._worker.kill()
            else:
                self._check_later(times.user + times.system)


def _environment() -> dict[str, str]:
    return {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "PYTHONHASHSEED": "0",  # Math-Verify's results can follow the order of sets.
        # Each thread would reserve address space under the memory cap.
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }


async def _receive(worker: Process) -> tuple[child.Status, Any]:
    assert worker.stdout
    (length,) = child.LENGTH.unpack(await worker.stdout.readexactly(child.LENGTH.size))
    return cast(tuple[child.Status, Any], pickle.loads(await worker.stdout.readexactly(length)))


async def _end(worker: Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        worker.kill()
    await worker.wait()
