"""A cache before the workers, since a policy gives the same answers step after step."""

import contextlib
import hashlib
import pickle
import sys
from collections.abc import Callable
from typing import Any, cast

from cachetools import LRUCache

from manyways_service.records import Arguments, Result
from manyways_service.runtime.workers.pool import WorkerPool

_ENTRY_BYTES = 300


class ResultCache:
    def __init__(self, workers: WorkerPool, most_bytes: int) -> None:
        self._workers = workers
        self._results: LRUCache[bytes, Any] = LRUCache(most_bytes, lambda r: _ENTRY_BYTES + sys.getsizeof(r))

    async def get(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        key = hashlib.sha256(pickle.dumps((function, arguments))).digest()
        if key in self._results:
            return cast(Result, self._results[key])
        result = await self._workers.run(function, *arguments)
        with contextlib.suppress(ValueError):  # It is larger than the whole cache.
            self._results[key] = result
        return result
