"""What requests share: the encoder and its batcher, the verifier workers and the compute threads."""

import asyncio
import hashlib
import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import manyways
from manyways.concurrency import gather_or_cancel
from manyways.errors import Unavailable
from manyways_service.features.batcher import Batcher
from manyways_service.methods import METHODS
from manyways_service.metrics import Metrics
from manyways_service.partition import PARTITIONERS
from manyways_service.records import Arguments, Embedded, Result
from manyways_service.settings import Settings
from manyways_service.verify import VERIFIERS, warm_up
from manyways_service.workers.pool import WorkerPool

if TYPE_CHECKING:
    from manyways_service.features.encoder import Encoder

_SETTINGS_THAT_CHANGE_SCORES = {"max_text_tokens", "verify_seconds", "verify_memory_bytes"}


class Engine:
    """The `Runtime` that components are given."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.metrics = Metrics()
        self.workers = WorkerPool(
            settings.workers, settings.verify_seconds, settings.verify_memory_bytes, warm_up
        )
        self.device: str | None = None
        self.fingerprint = ""
        self.components = {
            "methods": METHODS.schemas(),
            "verifiers": VERIFIERS.schemas(),
            "partitioners": PARTITIONERS.schemas(),
        }
        self._batcher: Batcher | None = None
        # More would only take the interpreter's lock from the event loop.
        self._threads = ThreadPoolExecutor(2, thread_name_prefix="manyways-compute")

    async def start(self) -> None:
        await gather_or_cancel([self.workers.start(), self._start_encoder()])

    async def close(self) -> None:
        await self.workers.close()
        if self._batcher:
            await self._batcher.close()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def why_not_ready(self) -> str | None:
        if self._batcher is None:
            return "The embedding model is loading"
        return None if self.workers.pids else "No verifier worker is alive"

    async def compute(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)

    async def isolated(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        return await self.workers.run(function, *arguments)

    async def embed(self, texts: Sequence[str]) -> list[Embedded]:
        assert self._batcher
        return await self._batcher.embed(texts)

    async def _start_encoder(self) -> None:
        settings = self.settings
        try:
            encoder = await self.compute(_warm_encoder, settings)
        except ModuleNotFoundError:
            raise
        except Exception as error:
            message = f"Could not load the embedding model {settings.embedding_model!r}: {error}"
            raise Unavailable("startup_failed", message) from error
        self.device = str(encoder.device)
        relevant = settings.model_dump(include=_SETTINGS_THAT_CHANGE_SCORES)
        identity = json.dumps([manyways.__version__, encoder.digest, relevant], sort_keys=True)
        self.fingerprint = hashlib.sha256(identity.encode()).hexdigest()[:16]
        batch_tokens = settings.batch_tokens or (1024 if encoder.device.type == "cpu" else 32_768)
        self._batcher = Batcher(encoder, batch_tokens, settings.cache_bytes, self.metrics)


def _warm_encoder(settings: Settings) -> "Encoder":
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Imported here, since torch takes seconds to load and /health should answer meanwhile.
    from manyways_service.features.encoder import Encoder

    encoder = Encoder(settings.embedding_model, settings.device, settings.max_text_tokens)
    encoder.encode(["Warm up."])
    return encoder
