"""The one queue in front of the encoder.

A caller's texts are tokenised on one thread while earlier pieces run on others. Each stream takes a round of
waiting pieces, whoever they came from, and runs them in batches of like length. Pieces that arrive meanwhile
make the next round: no timer is needed.
"""

import asyncio
import hashlib
import logging
import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from manyways.errors import Unavailable
from manyways_service.models.pieces import Piece, Split
from manyways_service.models.vectors import unit_sum
from manyways_service.monitoring.metrics import Metrics
from manyways_service.records import Embedded
from manyways_service.runtime.batching import batches_by_size
from manyways_service.runtime.fair_queue import FairQueue, FairSemaphore

if TYPE_CHECKING:
    from manyways_service.models.encoder import Encoder

logger = logging.getLogger(__name__)

_BATCHES_A_ROUND = 4
_CHARACTERS_TOKENISED_AT_ONCE = 2**18
# The key, the array's header and the cache's own bookkeeping.
_ENTRY_OVERHEAD_BYTES = 500
_STUCK_SECONDS = 60
_RECHECK_SECONDS = 0.5


@dataclass(slots=True)
class _Job:
    piece: Piece
    done: asyncio.Event = field(default_factory=asyncio.Event)
    vector: NDArray[np.float32] | None = None
    waiters: int = 0
    taken: bool = False


def _entry_bytes(entry: Embedded) -> int:
    return entry.vector.nbytes + _ENTRY_OVERHEAD_BYTES


class Batcher:
    def __init__(
        self, encoder: "Encoder", batch_tokens: int, cache_bytes: int, metrics: Metrics, streams: int = 1
    ) -> None:
        self._encoder = encoder
        self._batch_tokens = batch_tokens
        self._streams = streams
        self._metrics = metrics
        self._cache: LRUCache[bytes, Embedded] = LRUCache(cache_bytes, _entry_bytes)
        self._jobs: dict[Piece, _Job] = {}
        self._queue: FairQueue[_Job] = FairQueue()
        metrics.cache_bytes.set_function(lambda: self._cache.currsize)
        metrics.queued.labels("encoder").set_function(lambda: len(self._queue))
        self._wake = asyncio.Event()
        self._busy_since: dict[int, float] = {}
        self._is_failing = False
        self._tokeniser = FairSemaphore(1)
        self._threads = ThreadPoolExecutor(streams, thread_name_prefix="manyways-encoder")
        self._tasks = [asyncio.create_task(self._run(stream)) for stream in range(streams)]

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._threads.shutdown(wait=False)

    def why_not_ready(self) -> str | None:
        if any(time.monotonic() - since > _STUCK_SECONDS for since in self._busy_since.values()):
            return f"The encoder has been on one batch for over {_STUCK_SECONDS} s"
        return "The encoder is failing; the service's log has the cause" if self._is_failing else None

    async def embed(self, texts: Sequence[str]) -> list[Embedded]:
        keys = await asyncio.to_thread(lambda: [hashlib.sha256(text.encode()).digest() for text in texts])
        found = {key: self._cache[key] for key in keys if key in self._cache}
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
        self._metrics.cache_lookups.labels("hit").inc(len(found))
        self._metrics.cache_lookups.labels("miss").inc(len(missing))
        splits: dict[bytes, Split] = {}
        jobs: dict[Piece, _Job] = {}
        try:
            for part in batches_by_size(
                missing, lambda key: len(missing[key]), _CHARACTERS_TOKENISED_AT_ONCE
            ):
                for key, split in zip(part, await self._split([missing[key] for key in part]), strict=True):
                    if key in self._cache:  # Another caller's, meanwhile.
                        found[key] = self._cache[key]
                    else:
                        splits[key] = split
                        jobs |= {piece: self._join(piece) for piece in set(split.pieces) if piece not in jobs}
            # Each is cached as it is done, so that a retry after the deadline need not start again.
            for key, split in splits.items():
                found[key] = await _pooled(split, jobs)
                if _entry_bytes(found[key]) <= self._cache.maxsize:
                    self._cache[key] = found[key]
        finally:
            for job in jobs.values():
                self._leave(job)
        return [found[key] for key in keys]

    async def _split(self, texts: list[str]) -> list[Split]:
        async with self._tokeniser.held():
            return await asyncio.to_thread(self._encoder.splitter.split, texts)

    def _join(self, piece: Piece) -> _Job:
        job = self._jobs.get(piece)
        if job is None or (job.done.is_set() and job.vector is None):
            job = self._jobs[piece] = _Job(piece)
        job.waiters += 1
        self._queue.push(job)  # Again, if it is there: this caller's turn may come first.
        self._wake.set()
        return job

    def _leave(self, job: _Job) -> None:
        job.waiters -= 1
        if not job.waiters and self._jobs.get(job.piece) is job:
            del self._jobs[job.piece]

    async def _run(self, stream: int) -> None:
        while True:
            while jobs := self._next_round():
                for batch in self._encoder.batches(list(jobs), self._batch_tokens):
                    await self._encode([jobs[piece] for piece in batch], stream)
            self._wake.clear()
            try:
                # A failing encoder gets no requests from a balancer, so it has to find out by itself.
                await asyncio.wait_for(self._wake.wait(), _RECHECK_SECONDS if self._is_failing else None)
            except TimeoutError:
                await self._check()

    def _next_round(self) -> dict[Piece, _Job]:
        jobs: dict[Piece, _Job] = {}
        room, share = _BATCHES_A_ROUND * self._batch_tokens, math.ceil(len(self._queue) / self._streams)
        while self._queue and room > 0 and len(jobs) < share:
            job = self._queue.pop()
            if job.waiters and not job.taken:
                job.taken = True
                jobs[job.piece] = job
                room -= job.piece.tokens + self._encoder.overhead
        return jobs

    async def _encode(self, batch: list[_Job], stream: int) -> None:
        pieces = [job.piece for job in batch]
        self._busy_since[stream] = time.monotonic()
        rows = await asyncio.get_running_loop().run_in_executor(self._threads, self._encoder.encode, pieces)
        del self._busy_since[stream]
        self._metrics.batch_tokens.observe(len(pieces) * (pieces[0].tokens + self._encoder.overhead))
        are_finite = [bool(np.isfinite(row).all()) for row in rows]
        if self._is_failing or not all(are_finite):
            await self._check()
        for job, row, is_finite in zip(batch, rows, are_finite, strict=True):
            job.vector = row if is_finite else None
            job.done.set()

    async def _check(self) -> None:
        """One text that fails does not make the service unready; the probes' failing does."""
        try:
            await asyncio.get_running_loop().run_in_executor(self._threads, self._encoder.check)
            self._is_failing = False
        except ValueError as error:
            if not self._is_failing:
                logger.error("The encoder is failing: %s", error)
            self._is_failing = True


async def _pooled(split: Split, jobs: dict[Piece, _Job]) -> Embedded:
    """The mean of a text's pieces, weighted by their tokens."""
    rows = []
    for job in map(jobs.__getitem__, split.pieces):
        await job.done.wait()
        if job.vector is None:
            raise Unavailable("encoder_failed", "The encoder failed; the service's log has the cause")
        rows.append(job.vector)
    return Embedded(unit_sum(np.array(rows), [max(piece.tokens, 1) for piece in split.pieces]), split.cut)
