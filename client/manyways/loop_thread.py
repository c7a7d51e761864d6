"""Running coroutines for a caller that blocks."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, Self, TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


class LoopThread:
    """An event loop on a thread of its own, which leaves alone any loop that the caller has.

    Ctrl-C may land anywhere in the caller's thread, so the two share no handshake and no lock written in
    Python. anyio's portal has both, and can hang on it.
    """

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._serve, name="manyways-loop", daemon=True)
        try:
            self._thread.start()
        except BaseException:
            self._soon(self._loop.stop)
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._soon(self._loop.stop)
        self._thread.join()

    def call(
        self, function: Callable[[*Arguments], Coroutine[Any, Any, Result]], *arguments: *Arguments
    ) -> Result:
        """Waits for the result. If the wait is interrupted, the work is cancelled."""
        started: list[asyncio.Task[Result]] = []
        finished: SimpleQueue[asyncio.Task[Result]] = SimpleQueue()

        async def work() -> Result:
            return await function(*arguments)

        def start() -> None:
            started.append(asyncio.create_task(work()))
            started[0].add_done_callback(finished.put)

        try:
            self._loop.call_soon_threadsafe(start)
            task = finished.get()
        except BaseException:
            self._soon(lambda: [task.cancel() for task in started])
            raise
        return task.result()

    def _serve(self) -> None:
        # On leaving, the runner cancels what is left and closes the loop.
        with asyncio.Runner(loop_factory=lambda: self._loop):
            self._loop.run_forever()

    def _soon(self, callback: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # The loop has closed, so there is nothing to stop.
            self._loop.call_soon_threadsafe(callback)
