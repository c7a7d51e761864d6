"""One replica: an engine, and every route of the service."""

import asyncio
import logging
import time
from collections.abc import Mapping
from typing import Any

import ray
from fastapi import FastAPI
from prometheus_client import Metric
from ray import serve
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from manyways.errors import Unavailable
from manyways_service.http.app import routes
from manyways_service.http.guard import REQUEST_ID_HEADER
from manyways_service.http.scoring import Scoring
from manyways_service.monitoring.logs import configure_logging, fields
from manyways_service.pipeline.engine import Engine
from manyways_service.settings import Settings

logger = logging.getLogger(__name__)

_GATHER_SECONDS = 8  # Under Prometheus's usual timeout.
RECOVERY_SECONDS = 10.0  # Under the timeout of Ray's health check.


def fitted(given: Mapping[str, Any], resources: Mapping[str, float]) -> Settings:
    """Where the settings leave it open, a replica keeps to what Ray gave it, and not to its whole node."""
    settings = Settings(**given)
    own: dict[str, Any] = {}
    if "workers" not in settings.model_fields_set:
        own["workers"] = max(1, int(resources.get("CPU", 0)))
    if settings.device == "auto":
        own["device"] = "cuda" if resources.get("GPU") else "cpu"
    return Settings(**{**given, **own})


class Replica:
    # Ray awaits a constructor, and sends a replica nothing until it returns.
    async def __init__(self, given: Mapping[str, Any]) -> None:  # type: ignore[misc]
        resources = ray.get_runtime_context().get_assigned_resources()  # type: ignore[no-untyped-call]
        settings = fitted(given, resources)
        configure_logging(settings, own_process=False)
        context = serve.get_replica_context()
        self._name = context.replica_id.unique_id
        self._everyone = serve.get_deployment_handle(context.deployment, context.app_name)
        self._engine = Engine(settings, owns_process=True)
        self._scoring = Scoring(self._engine)
        try:
            await self._scoring.start()
        except BaseException:
            await self._engine.close()
            raise

    def __serve_build_asgi_app__(self) -> FastAPI:
        app = routes(self._engine, self._scoring, collect=self._everyones_metrics)
        app.add_middleware(_without_request_id)
        return app

    async def check_health(self) -> None:
        # Each answer that runs out of time ends a worker. That is no reason to replace the replica.
        patience = time.monotonic() + RECOVERY_SECONDS
        while reason := self._engine.why_not_ready():
            if time.monotonic() > patience:
                raise Unavailable("not_ready", reason)
            await asyncio.sleep(0.05)

    async def __del__(self) -> None:
        """Ray calls this once the requests in progress are done."""
        if hasattr(self, "_engine"):
            await self._engine.close()

    async def own_metrics(self, for_prometheus: bool) -> list[Metric]:
        families = self._engine.metrics.collect(for_prometheus)
        for family in families:
            family.samples = [s._replace(labels=s.labels | {"replica": self._name}) for s in family.samples]
        return families

    async def _everyones_metrics(self, for_prometheus: bool) -> list[Metric]:
        """A scrape of the one URL reaches any replica, so each answers for all."""
        asking = self._everyone.broadcast("own_metrics", for_prometheus)
        try:
            answers = await asking.results_async(timeout_s=_GATHER_SECONDS, return_exceptions=True)
        except TimeoutError:
            raise Unavailable("not_ready", "A replica did not give its metrics in time") from None
        merged: dict[str, Metric] = {}
        for answer in answers:
            if isinstance(answer, BaseException):
                logger.warning("A replica gave no metrics", extra=fields(cause=type(answer).__name__))
                continue
            for family in answer:
                if merged.setdefault(family.name, family) is not family:
                    merged[family.name].samples += family.samples
        return list(merged.values())


def _without_request_id(app: ASGIApp) -> ASGIApp:
    """Ray's proxy adds this header to every reply itself, so that it would be there twice."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_without(message: Message) -> None:
            if message["type"] == "http.response.start":
                del MutableHeaders(scope=message)[REQUEST_ID_HEADER]
            await send(message)

        await app(scope, receive, send_without)

    return answer
