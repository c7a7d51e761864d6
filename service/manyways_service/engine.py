"""What requests share: the models and their queues, the judge, the workers and the compute threads."""

import asyncio
import contextlib
import contextvars
import gc
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import psutil

from manyways.concurrency import gather_or_cancel
from manyways_service.calibration import load_calibration
from manyways_service.extract import load_formats
from manyways_service.features.batcher import Batcher
from manyways_service.features.classifier_queue import ClassifierQueue
from manyways_service.features.static import StaticEmbedder
from manyways_service.fingerprint import fingerprint
from manyways_service.lots import lots
from manyways_service.methods import METHODS
from manyways_service.metrics import Metrics
from manyways_service.partition import PARTITIONERS
from manyways_service.reading import warm_up as warm_up_reader
from manyways_service.records import Arguments, Classified, Embedded, Exchange, Form, Result
from manyways_service.remote.classifier import ClassifierClient
from manyways_service.remote.judge import JudgeClient
from manyways_service.settings import Settings
from manyways_service.turns import Slots
from manyways_service.verify import VERIFIERS, warm_up
from manyways_service.workers.pool import WorkerPool
from manyways_service.workers.results import ResultCache

if TYPE_CHECKING:
    from manyways_service.features.loading import Models

logger = logging.getLogger(__name__)

is_brief = contextvars.ContextVar("is_brief", default=False)
"""Whether the request is known to be small in every way."""

# More would only take the interpreter's lock from the event loop.
_THREADS = 2
_STATIC_LOT_CHARACTERS = 2**17
_DARLING_TEMPLATE = "<|im_start|>{a}<|im_end|>{b}<|im_end|>"


class Engine:
    """The `Runtime` that components are given."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.metrics = Metrics(settings)
        self.workers = WorkerPool(
            settings.workers, settings.verify_seconds, settings.verify_memory_bytes, warm_up
        )
        self.readers = WorkerPool(
            settings.workers, settings.text_seconds, 0, warm_up_reader, grows_with_size=True
        )
        self._results = ResultCache(self.workers, settings.cache_bytes // 8)
        self.device: str | None = None
        self.precision: str | None = None
        self.fingerprint = ""
        self.components = {
            "methods": METHODS.schemas(),
            "verifiers": VERIFIERS.schemas(),
            "partitioners": PARTITIONERS.schemas(),
        }
        self._batcher: Batcher | None = None
        self._static: StaticEmbedder | None = None
        self._rewards: ClassifierQueue | None = None
        self._judge = JudgeClient(settings.judge_url, settings) if settings.judge_url else None
        self._pairs: ClassifierQueue | ClassifierClient | None = None
        if settings.classifier_url:
            self._pairs = ClassifierClient(settings.classifier_url, settings)
        self.calibration = load_calibration(settings.calibration)
        self.formats = load_formats(settings.formats)
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="manyways-compute")
        self._thread_slots = Slots(_THREADS)
        self.metrics.queued.labels("verifiers").set_function(lambda: self.workers.waiting)
        self.metrics.queued.labels("readers").set_function(lambda: self.readers.waiting)

    async def start(self, owns_process: bool = False) -> None:
        """Only in a process of its own does it cap the GPU's memory, or tune the garbage collector."""
        starts = [self.workers.start(), self.readers.start(), self._start_models(owns_process)]
        with _never_collected() if owns_process else contextlib.nullcontext():
            await gather_or_cancel(starts)

    async def close(self) -> None:
        for part in (self.workers, self.readers, self._batcher, self._rewards, self._pairs, self._judge):
            if part:
                await part.close()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def why_not_ready(self) -> str | None:
        if self._batcher is None:
            return "The models are loading"
        if not (self.workers.pids and self.readers.pids):
            return f"No {'reader' if self.workers.pids else 'verifier'} worker is alive"
        return self._batcher.why_not_ready()

    async def compute(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        # With this context, lines logged on the thread have the request's id.
        context = contextvars.copy_context()
        async with self._thread_slots.held():
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._threads, lambda: context.run(function, *arguments))

    async def keep_books(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """`compute`, for the pipeline's own light work. A brief request's takes less than the trip would."""
        return function(*arguments) if is_brief.get() else await self.compute(function, *arguments)

    async def read(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        return await self.readers.run(function, *arguments)

    async def isolated(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        return await self.workers.run(function, *arguments)

    async def remembered(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        return await self._results.get(function, *arguments)

    async def embed(self, texts: Sequence[str]) -> list[Embedded]:
        assert self._batcher
        return await self._batcher.embed(texts)

    async def embed_responses(self, texts: Sequence[str]) -> list[Embedded]:
        if self._static is None:
            return await self.embed(texts)
        parts = (self.compute(self._static.embed, lot) for lot in lots(texts, len, _STATIC_LOT_CHARACTERS))
        return [item for part in await gather_or_cancel(parts) for item in part]

    async def reward(self, exchanges: Sequence[Exchange]) -> list[Classified]:
        assert self._rewards
        return await self._rewards.score(exchanges)

    async def classify(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        assert self._pairs
        room, template = self.settings.classifier_characters, self.settings.classifier_template
        cut = [(a[:room], b[:room]) for a, b in pairs]
        if isinstance(self._pairs, ClassifierClient):
            return await self._pairs.probabilities(
                [(template or _DARLING_TEMPLATE).format(a=a, b=b) for a, b in cut]
            )
        exchanges = [
            Exchange((), template.format(a=a, b=b)) if template else Exchange((("user", a),), b)
            for a, b in cut
        ]
        return [score.probability for score in await self._pairs.score(exchanges)]

    async def ask_judge(self, instructions: str, data: str, form: type[Form]) -> Form:
        assert self._judge
        return await self._judge.ask(instructions, data, form)

    async def _start_models(self, owns_process: bool) -> None:
        settings = self.settings
        models = await self.compute(_load_models, settings, owns_process)
        encoder = models.encoder
        self.device, self.precision = str(encoder.device), encoder.precision
        if encoder.token_table is not None:
            self._static = StaticEmbedder(encoder.splitter, encoder.token_table)
        self.metrics.device_memory.set_function(encoder.device_memory or self._resident_bytes)
        queues = {
            kind: ClassifierQueue(model, models.batch_tokens[kind])
            for kind, model in models.classifiers.items()
        }
        self._rewards, self._pairs = queues.get("reward"), queues.get("classifier", self._pairs)
        digests = [encoder.digest, *(model.digest for model in models.classifiers.values())]
        if self.calibration.embedding_model != settings.embedding_model:
            logger.warning(
                "builtin's weights for prose and short texts were fitted with %s",
                self.calibration.embedding_model,
            )
        self.fingerprint = await self.compute(fingerprint, settings, digests, self.calibration, self.formats)
        streams = settings.workers if encoder.uses_onnx else 1
        self._batcher = Batcher(
            encoder, models.batch_tokens["embedding"], settings.cache_bytes, self.metrics, streams
        )

    def _resident_bytes(self) -> int:
        total = 0
        for pid in (os.getpid(), *self.workers.pids, *self.readers.pids):
            with contextlib.suppress(psutil.NoSuchProcess):
                total += psutil.Process(pid).memory_info().rss
        return total


@contextlib.contextmanager
def _never_collected() -> Iterator[None]:
    """Each full collection would walk all of torch's objects: a sixth of the start, and then a pause."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _load_models(settings: Settings, owns_process: bool) -> "Models":
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from manyways_service.features.loading import load_models

    return load_models(settings, owns_process)
