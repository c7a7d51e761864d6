"""The service's own metrics, none of whose labels holds a request's text, and those of its runs."""

import threading
from collections.abc import Iterable, Sequence
from typing import get_args

from cachetools import LRUCache
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)

from manyways.wire.reply import ScoreReply, Verdict
from manyways.wire.request import ScoreRequest
from manyways_service.monitoring.metrics.runs import Runs
from manyways_service.monitoring.metrics.tally import Tally
from manyways_service.settings import Settings

_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.5, 1, 2.5, 5, 10, 25, 50, 100)
_STATUSES = (200, 401, 405, 408, 413, 415, 422, 429, 500, 503, 504)
_STAGES = ("extract", "verify", "features", "partition", "soundness", "method", "total")
_REMEMBERED_KEYS = 100_000


class Metrics:
    def __init__(self, settings: Settings | None = None, methods: Iterable[str] = ()) -> None:
        settings = settings or Settings.model_construct()
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, label: str, values: Iterable[object]) -> Counter:
            made = Counter(f"manyways_{name}", meaning, [label], registry=registry)
            # rate() misses the increment that creates a series, so each starts at 0.
            for value in values:
                made.labels(value)
            return made

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"manyways_{name}", meaning, labels, registry=registry)

        def histogram(name: str, meaning: str, buckets: Sequence[float], *labels: str) -> Histogram:
            return Histogram(f"manyways_{name}", meaning, labels, buckets=buckets, registry=registry)

        self.requests = counter("requests", "Requests to the scoring routes.", "status", _STATUSES)
        self.cache_lookups = counter(
            "embedding_cache_lookups", "Distinct texts looked up.", "result", ("hit", "miss")
        )
        self.ready = gauge("ready", "1 if /ready says so.")
        self.pending = gauge("pending_responses", "Responses being scored.")
        self.cache_bytes = gauge("embedding_cache_bytes", "The cache's size.")
        self.queued = gauge("queued_jobs", "Jobs waiting their turn.", "queue")
        self.device_memory = gauge(
            "device_memory_bytes",
            "What torch holds on a GPU; on a CPU, the resident memory of the service and its workers.",
        )
        self.batch_tokens = histogram(
            "encoder_batch_tokens",
            "Tokens in a forward pass, padding included.",
            [4**power for power in range(2, 9)],
        )
        self._groups = counter("groups", "Groups scored.", "method", methods)
        self._degraded = Counter(
            "manyways_degraded_groups", "Groups scored by a fallback.", registry=registry
        )
        self._verdicts = counter("verdicts", "Responses verified.", "verdict", get_args(Verdict))
        self._stages = histogram("stage_seconds", "A request's time in a stage.", _SECONDS, "stage")
        for stage in _STAGES:
            self._stages.labels(stage)
        self._runs = Runs(settings.metrics_runs, settings.metrics_idle_seconds)
        self._counted: LRUCache[int, bool] = LRUCache(_REMEMBERED_KEYS)
        self._counted_lock = threading.Lock()

    def record(self, request: ScoreRequest, reply: ScoreReply) -> None:
        """Blocks for a time that grows with the request, so it belongs on a thread."""
        for stage, seconds in reply.timings.items():
            self._stages.labels(stage).observe(seconds)
        tally = Tally()
        for group, scored in zip(request.groups, reply.groups, strict=True):
            if group.key is None or self._is_new(request, group.key):
                tally.add(group, scored)
        if not tally.groups:
            return
        self._groups.labels(reply.method["name"]).inc(tally.groups)
        self._degraded.inc(tally.degraded)
        for verdict, count in tally.verdicts.items():
            self._verdicts.labels(verdict).inc(count)
        self._runs.add(request, tally)

    def collect(self, for_prometheus: bool = False) -> list[Metric]:
        return [*self.registry.collect(), *self._runs.collect(for_prometheus)]

    def _is_new(self, request: ScoreRequest, key: str) -> bool:
        identity = hash((request.run, request.split, request.step, key))
        with self._counted_lock:
            is_new = identity not in self._counted
            self._counted[identity] = True
        return is_new


def exposition(families: Iterable[Metric]) -> bytes:
    """In Prometheus's text format."""

    class Collected:
        def collect(self) -> Iterable[Metric]:
            return families

    return generate_latest(Collected())
