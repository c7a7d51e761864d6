"""The one queue in front of the encoder.

It works in rounds. A round takes texts from every waiting caller in turn, so that a large request cannot
starve a small one; cuts them into pieces; sorts the pieces by length, so that little is padding; and runs
them in batches under a token budget. Texts that arrive meanwhile make the next round: no timer is needed.
"""

import asyncio
import hashlib
import logging
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from manyways.errors import Unavailable
from manyways_service.metrics import Metrics
from manyways_service.records import Embedded

if TYPE_CHECKING:
    from manyways_service.features.encoder import Encoder, Piece

logger = logging.getLogger(__name__)

_BATCHES_A_ROUND = 8
_CHARACTERS_A_TOKEN = 3
# The key, the array's header and the cache's own bookkeeping.
_ENTRY_OVERHEAD_BYTES = 500


@dataclass
class _Job:
    key: bytes
    text: str
    done: asyncio.Event
    result: Embedded | None = None
    waiters: int = 0
    taken: bool = False


def _entry_bytes(entry: Embedded) -> int:
    return entry.vector.nbytes + _ENTRY_OVERHEAD_BYTES


class Batcher:
    def __init__(self, encoder: "Encoder", batch_tokens: int, cache_bytes: int, metrics: Metrics) -> None:
        self._encoder = encoder
        self._batch_tokens = batch_tokens
        self._metrics = metrics
        self._cache: LRUCache[bytes, Embedded] = LRUCache(cache_bytes, _entry_bytes)
        metrics.cache_bytes.set_function(lambda: self._cache.currsize)
        self._jobs: dict[bytes, _Job] = {}
        self._callers: deque[deque[_Job]] = deque()
        metrics.queued.labels("encoder").set_function(lambda: len(self._jobs))
        self._wake = asyncio.Event()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="manyways-encoder")
        self._task = asyncio.create_task(self._run())

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)
        self._thread.shutdown(wait=False)

    async def embed(self, texts: Sequence[str]) -> list[Embedded]:
        keys = await asyncio.to_thread(lambda: [hashlib.sha256(text.encode()).digest() for text in texts])
        found: dict[bytes, Embedded] = {}
        jobs: list[_Job] = []
        for key, text in dict(zip(keys, texts, strict=True)).items():
            if key in self._cache:
                found[key] = self._cache[key]
            else:
                jobs.append(self._jobs.setdefault(key, _Job(key, text, asyncio.Event())))
                jobs[-1].waiters += 1
        self._metrics.cache_lookups.labels("hit").inc(len(found))
        self._metrics.cache_lookups.labels("miss").inc(len(jobs))
        if jobs:
            self._callers.append(deque(jobs))
            self._wake.set()
        try:
            for job in jobs:
                await job.done.wait()
                if job.result is None:
                    raise Unavailable("encoder_failed", "The encoder failed; the service's log has the cause")
                found[job.key] = job.result
        finally:
            for job in jobs:
                job.waiters -= 1
        return [found[key] for key in keys]

    async def _run(self) -> None:
        while True:
            await self._wake.wait()
            self._wake.clear()
            while jobs := self._next_round():
                try:
                    await self._encode(jobs)
                except Exception:
                    logger.exception("The encoder failed")
                    for job in jobs:
                        self._finish(job, None)

    def _next_round(self) -> list[_Job]:
        jobs: list[_Job] = []
        room = _BATCHES_A_ROUND * self._batch_tokens * _CHARACTERS_A_TOKEN
        while self._callers and room > 0:
            caller = self._callers.popleft()
            job = caller.popleft()
            if caller:
                self._callers.append(caller)
            if job.taken:
                continue
            job.taken = True
            if job.waiters:
                jobs.append(job)
                room -= len(job.text) + 1
            else:
                self._finish(job, None)
        return jobs

    async def _encode(self, jobs: list[_Job]) -> None:
        loop = asyncio.get_running_loop()
        splits = await loop.run_in_executor(self._thread, lambda: [self._encoder.split(j.text) for j in jobs])
        vectors: dict[str, NDArray[np.float32]] = {}
        for batch in self._batches({piece for pieces, _ in splits for piece in pieces}):
            if not any(job.waiters for job in jobs):
                break
            texts = [piece.text for piece in batch]
            rows = await loop.run_in_executor(self._thread, self._encoder.encode, texts)
            vectors.update(zip(texts, rows, strict=True))
            self._metrics.batch_tokens.observe(len(batch) * (batch[0].tokens + self._encoder.overhead))
        results = await loop.run_in_executor(self._thread, lambda: [_pooled(*s, vectors) for s in splits])
        for job, result in zip(jobs, results, strict=True):
            if result is None and job.waiters:  # Asked for again just after the round was abandoned.
                job.taken = False
                self._callers.append(deque([job]))
            else:
                self._finish(job, result)

    def _batches(self, pieces: set["Piece"]) -> Iterator[list["Piece"]]:
        longest_first = sorted(pieces, key=lambda piece: (-piece.tokens, piece.text))
        start = 0
        while start < len(longest_first):
            padded_length = max(longest_first[start].tokens + self._encoder.overhead, 1)
            rows = max(self._batch_tokens // padded_length, 1)
            yield longest_first[start : start + rows]
            start += rows

    def _finish(self, job: _Job, result: Embedded | None) -> None:
        if result is not None and _entry_bytes(result) <= self._cache.maxsize:
            self._cache[job.key] = result
        job.result = result
        job.done.set()
        del self._jobs[job.key]


def _pooled(pieces: list["Piece"], cut: bool, vectors: dict[str, NDArray[np.float32]]) -> Embedded | None:
    """The mean of a text's pieces, weighted by their tokens; None if some were not encoded."""
    if any(piece.text not in vectors for piece in pieces):
        return None
    weights = np.array([max(piece.tokens, 1) for piece in pieces], dtype=np.float64)
    total = weights @ np.array([vectors[piece.text] for piece in pieces])
    if not np.isfinite(total).all():
        raise FloatingPointError("The model returned NaN or infinity")
    if not total.any():  # A static model's reading of an empty text.
        total = np.ones_like(total)
    return Embedded((total / np.linalg.norm(total)).astype(np.float32), cut)
