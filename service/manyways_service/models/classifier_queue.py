"""The queue in front of a sequence classifier. It batches across groups and requests."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from manyways_service.records import Classified, ComponentFailed, Exchange

if TYPE_CHECKING:
    from manyways_service.models.sequence_classifier import SequenceClassifier, Tokenised

logger = logging.getLogger(__name__)

_EXCHANGES_A_ROUND = 64

_Waiter = asyncio.Future[Classified | None]
_Job = tuple[Exchange, _Waiter]


class ClassifierQueue:
    def __init__(self, model: "SequenceClassifier", batch_tokens: int) -> None:
        self._model = model
        self._batch_tokens = batch_tokens if model.can_pad else 0
        self._waiting: deque[_Job] = deque()
        self._wake = asyncio.Event()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="manyways-classifier")
        self._task = asyncio.create_task(self._run())

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)
        self._thread.shutdown(wait=False)

    async def score(self, exchanges: Sequence[Exchange]) -> list[Classified]:
        loop = asyncio.get_running_loop()
        jobs: dict[Exchange, _Waiter] = {e: loop.create_future() for e in exchanges}
        self._waiting.extend(jobs.items())
        self._wake.set()
        # If the caller goes, this cancels its futures, and they are then skipped.
        found = dict(zip(jobs, await asyncio.gather(*jobs.values()), strict=True))
        scores = [score for exchange in exchanges if (score := found[exchange]) is not None]
        if len(scores) < len(exchanges):
            raise ComponentFailed("its model gave no finite score; the service's log has the cause")
        return scores

    async def _run(self) -> None:
        while True:
            await self._wake.wait()
            self._wake.clear()
            while self._waiting:
                await self._score_round(
                    [self._waiting.popleft() for _ in range(min(len(self._waiting), _EXCHANGES_A_ROUND))]
                )

    async def _score_round(self, jobs: list[_Job]) -> None:
        loop = asyncio.get_running_loop()
        wanted = [job for job in jobs if not job[1].done()]
        tokenised = await loop.run_in_executor(self._thread, lambda: [self._tokenise(e) for e, _ in wanted])
        ready = [(item, future) for item, (_, future) in zip(tokenised, wanted, strict=True) if item]
        for batch in self._batches(ready):
            if all(future.done() for _, future in batch):
                continue
            scores = await loop.run_in_executor(self._thread, self._score_batch, [item for item, _ in batch])
            for (_, future), score in zip(batch, scores, strict=True):
                if not future.done():
                    future.set_result(score)
        for _, future in wanted:
            if not future.done():
                future.set_result(None)

    def _batches(
        self, ready: list[tuple["Tokenised", _Waiter]]
    ) -> Iterator[list[tuple["Tokenised", _Waiter]]]:
        ready.sort(key=lambda pair: -len(pair[0]))
        while ready:
            rows = max(self._batch_tokens // len(ready[0][0]), 1)
            yield ready[:rows]
            del ready[:rows]

    def _tokenise(self, exchange: Exchange) -> "Tokenised | None":
        try:
            return self._model.tokenise(exchange)
        except Exception:  # A chat template can refuse a prompt's roles.
            logger.exception("A classifier's tokenizer failed")
            return None

    def _score_batch(self, batch: list["Tokenised"]) -> list[Classified | None]:
        try:
            logits = self._model.logits(batch)
        except Exception:  # Out of memory, or one bad input, which must not fail its neighbours.
            if len(batch) == 1:
                logger.exception("A classifier failed")
                return [None]
        else:
            return [
                Classified(x, item.cut) if math.isfinite(x) else None
                for x, item in zip(logits, batch, strict=True)
            ]
        # Outside the handler, whose traceback still held the failed pass's memory.
        middle = len(batch) // 2
        return self._score_batch(batch[:middle]) + self._score_batch(batch[middle:])
