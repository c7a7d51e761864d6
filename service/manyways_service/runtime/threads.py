"""Threads, for work that would otherwise hold up the event loop."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from manyways_service.records import Arguments, Result
from manyways_service.runtime.fair_queue import FairSemaphore
from manyways_service.runtime.resource import Resource

request_is_small = contextvars.ContextVar("request_is_small", default=False)

# More would only take the interpreter's lock from the event loop.
_THREADS = 2


class Threads(Resource):
    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(_THREADS, thread_name_prefix="manyways-compute")
        self._slots = FairSemaphore(_THREADS)

    async def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)

    async def run(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        # With this context, lines logged on the thread have the request's id.
        context = contextvars.copy_context()
        async with self._slots.held():
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._executor, lambda: context.run(function, *arguments))

    async def run_if_large(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """For light work that grows with the request. A small one's takes less than the trip to a thread."""
        return function(*arguments) if request_is_small.get() else await self.run(function, *arguments)
