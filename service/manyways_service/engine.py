"""What requests share: the models and their queues, the judge, the workers and the compute threads."""

import asyncio
import hashlib
import json
import logging
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import manyways
from manyways.concurrency import gather_or_cancel
from manyways.errors import Unavailable
from manyways_service.calibration import load_calibration
from manyways_service.features import loading
from manyways_service.features.batcher import Batcher
from manyways_service.features.classifier_queue import ClassifierQueue
from manyways_service.methods import METHODS
from manyways_service.metrics import Metrics
from manyways_service.partition import PARTITIONERS
from manyways_service.records import Arguments, Classified, Embedded, Exchange, Form, Result
from manyways_service.remote.classifier import ClassifierClient
from manyways_service.remote.judge import JudgeClient
from manyways_service.settings import Settings
from manyways_service.verify import VERIFIERS, warm_up
from manyways_service.workers.pool import WorkerPool
from manyways_service.workers.results import ResultCache

logger = logging.getLogger(__name__)

_DARLING_TEMPLATE = "<|im_start|>{a}<|im_end|>{b}<|im_end|>"
_SETTINGS_THAT_CHANGE_SCORES = {
    "max_text_tokens",
    "verify_seconds",
    "verify_memory_bytes",
    "sql_seconds",
    "sql_rows",
    "reward_model_tokens",
    "judge_model",
    "judge_max_tokens",
    "judge_characters",
    "classifier_model",
    "classifier_template",
    "classifier_characters",
}


class Engine:
    """The `Runtime` that components are given."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.metrics = Metrics(settings)
        self.workers = WorkerPool(
            settings.workers, settings.verify_seconds, settings.verify_memory_bytes, warm_up
        )
        self._results = ResultCache(self.workers, settings.cache_bytes // 8)
        self.device: str | None = None
        self.fingerprint = ""
        self.components = {
            "methods": METHODS.schemas(),
            "verifiers": VERIFIERS.schemas(),
            "partitioners": PARTITIONERS.schemas(),
        }
        self._batcher: Batcher | None = None
        self._rewards: ClassifierQueue | None = None
        self._judge = JudgeClient(settings.judge_url, settings) if settings.judge_url else None
        self._pairs: ClassifierQueue | ClassifierClient | None = None
        if settings.classifier_url:
            self._pairs = ClassifierClient(settings.classifier_url, settings)
        self.calibration = load_calibration(settings.calibration)
        # More would only take the interpreter's lock from the event loop.
        self._threads = ThreadPoolExecutor(2, thread_name_prefix="manyways-compute")

    async def start(self) -> None:
        await gather_or_cancel([self.workers.start(), self._start_models()])

    async def close(self) -> None:
        await self.workers.close()
        for part in (self._batcher, self._rewards, self._pairs, self._judge):
            if part:
                await part.close()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def why_not_ready(self) -> str | None:
        if self._batcher is None:
            return "The models are loading"
        return None if self.workers.pids else "No verifier worker is alive"

    async def compute(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)

    async def isolated(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        return await self.workers.run(function, *arguments)

    async def remembered(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        return await self._results.get(function, *arguments)

    async def embed(self, texts: Sequence[str]) -> list[Embedded]:
        assert self._batcher
        return await self._batcher.embed(texts)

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

    async def _start_models(self) -> None:
        settings = self.settings
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        encoder = await self._load("embedding", settings.embedding_model, loading.warm_encoder)
        self.device = str(encoder.device)
        batch_tokens = settings.batch_tokens or (1024 if encoder.device.type == "cpu" else 32_768)
        digests = [encoder.digest]
        if settings.reward_model:
            classifier = await self._load("reward", settings.reward_model, loading.warm_reward_model)
            digests.append(classifier.digest)
            self._rewards = ClassifierQueue(classifier, batch_tokens)
        if settings.classifier_model and not settings.classifier_url:
            classifier = await self._load(
                "classifier", settings.classifier_model, loading.load_pair_classifier
            )
            digests.append(classifier.digest)
            self._pairs = ClassifierQueue(classifier, batch_tokens)
        if self.calibration.embedding_model != settings.embedding_model:
            logger.warning(
                "builtin's weights for prose and short texts were fitted with %s",
                self.calibration.embedding_model,
            )
        relevant = settings.model_dump(include=_SETTINGS_THAT_CHANGE_SCORES)
        identity = json.dumps(
            [manyways.__version__, digests, relevant, self.calibration.model_dump()], sort_keys=True
        )
        self.fingerprint = hashlib.sha256(identity.encode()).hexdigest()[:16]
        self._batcher = Batcher(encoder, batch_tokens, settings.cache_bytes, self.metrics)

    async def _load(self, kind: str, name: str, load: Callable[[str, Settings], Result]) -> Result:
        try:
            return await self.compute(load, name, self.settings)
        except ModuleNotFoundError:
            raise
        except Exception as error:
            raise Unavailable(
                "startup_failed", f"Could not load the {kind} model {name!r}: {error}"
            ) from error
