"""Prometheus metrics. No label takes its value from a request."""

from cachetools import LRUCache
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from manyways.wire.reply import ScoreReply
from manyways.wire.request import ScoreRequest

_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.5, 1, 2.5, 5, 10, 25, 50, 100)
_REMEMBERED_KEYS = 100_000


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"manyways_{name}", meaning, labels, registry=registry)

        self.requests = counter("requests", "Requests to the scoring routes, by HTTP status.", "status")
        self.cache_lookups = counter("embedding_cache_lookups", "Distinct texts looked up.", "result")
        self.pending = Gauge("manyways_pending_responses", "Responses being scored.", registry=registry)
        self.cache_bytes = Gauge("manyways_embedding_cache_bytes", "The cache's size.", registry=registry)
        self.queued = Gauge("manyways_queued_jobs", "Jobs waiting their turn.", ["queue"], registry=registry)
        self.device_memory = Gauge(
            "manyways_device_memory_bytes",
            "What torch holds on a GPU; on a CPU, the resident memory of the service and its workers.",
            registry=registry,
        )
        self.batch_tokens = Histogram(
            "manyways_encoder_batch_tokens",
            "Tokens in a forward pass, padding included.",
            buckets=[4**power for power in range(2, 9)],
            registry=registry,
        )
        self._groups = counter("groups", "Groups scored, by method.", "method")
        self._degraded = counter("degraded_groups", "Groups scored by a fallback.")
        self._verdicts = counter("verdicts", "Responses verified, by verdict.", "verdict")
        self._stages = Histogram(
            "manyways_stage_seconds",
            "A request's time in a stage.",
            ["stage"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._counted: LRUCache[str, bool] = LRUCache(_REMEMBERED_KEYS)

    def record(self, request: ScoreRequest, reply: ScoreReply) -> None:
        for stage, seconds in reply.timings.items():
            self._stages.labels(stage).observe(seconds)
        for group, scored in zip(request.groups, reply.groups, strict=True):
            if group.key in self._counted:
                continue
            if group.key is not None:
                self._counted[group.key] = True
            self._groups.labels(reply.method["name"]).inc()
            self._degraded.inc(scored.degraded)
            for verdict in set(verdicts := scored.verdicts or []):
                self._verdicts.labels(verdict).inc(verdicts.count(verdict))
