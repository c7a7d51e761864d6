"""What surrounds every route: the request's id, the API key, and the one shape of every error."""

import asyncio
import base64
import contextlib
import hmac
import json
import logging
import re
import traceback
import uuid

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from manyways.errors import InvalidRequest, ManywaysError, TooLarge, Unauthorized, Unavailable
from manyways_service.monitoring.logs import fields, request_id
from manyways_service.monitoring.metrics import Metrics
from manyways_service.settings import Settings

logger = logging.getLogger(__name__)

PROBE_PATHS = ("/health", "/ready")
DOCS_ASSETS_PATH = "/docs/assets"
REQUEST_ID_HEADER = "x-request-id"

_SAFE_REQUEST_ID = re.compile(r"[A-Za-z0-9._:/+=-]{1,128}")
_TRAINERS_PATHS = ("/slime", "/openrlhf")
_DOCS_PATHS = ("/docs", "/openapi.json")
_SCORING_PATHS = ("/score", *_TRAINERS_PATHS)

_STATUS_BY_KIND = {InvalidRequest: 422, Unauthorized: 401, TooLarge: 413, Unavailable: 503}
_STATUS_BY_CODE = {
    "not_found": 404,
    "method_not_allowed": 405,
    "slow_caller": 408,
    "unsupported_encoding": 415,
    "busy": 429,
    "deadline": 504,
    "caller_gone": 504,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}

_DRAIN_SECONDS = 10
_DRAIN_SILENCE_SECONDS = 1


def error_response(error: ManywaysError) -> Response:
    status = _STATUS_BY_CODE.get(error.code) or _STATUS_BY_KIND.get(type(error), 500)
    body = json.dumps({"error": {"code": error.code, "message": error.message, "field": error.field}})
    return Response(body, status, _HEADERS.get(status), media_type="application/json")


def needs_key(path: str) -> bool:
    """A browser can send no key for the page of docs, which holds no secret."""
    return path not in PROBE_PATHS + _DOCS_PATHS and not path.startswith(f"{DOCS_ASSETS_PATH}/")


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app = app
        self._key = settings.api_key
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get(REQUEST_ID_HEADER, "")
        identity = given if _SAFE_REQUEST_ID.fullmatch(given) else uuid.uuid4().hex

        async def send_with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)[REQUEST_ID_HEADER] = identity
            await send(message)

        token = request_id.set(identity)
        try:
            await self._answer(scope, receive, send_with_id)
        finally:
            request_id.reset(token)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        # A caller that waits for leave to send has nothing on its way, until the body is asked for.
        body_is_read = Headers(scope=scope).get("expect", "").lower() == "100-continue"

        async def receive_and_note() -> Message:
            nonlocal body_is_read
            message = await receive()
            body_is_read = not message.get("more_body", False)
            return message

        async def send_and_count(message: Message) -> None:
            if message["type"] == "http.response.start" and path in _SCORING_PATHS:
                self._metrics.requests.labels(message["status"]).inc()
            await send(message)

        try:
            if needs_key(path):
                self._check_key(Headers(scope=scope), path)
            return await self._app(scope, receive_and_note, send_and_count)
        except ManywaysError as raised:
            # Its frames hold the whole request, in cycles that would wait for the garbage collector.
            traceback.clear_frames(raised.__traceback__)
            error = raised
        except ClientDisconnect:
            error = Unavailable("caller_gone", "The caller has gone")
        except Exception:
            logger.exception("A request failed", extra=fields(path=path[:200]))
            error = ManywaysError("internal", "An internal error; the service's log has it")
        response = error_response(error)
        if path not in PROBE_PATHS:
            # Not the error's message, which can pass on what a judge or a library said of a response.
            about = fields(path=path[:200], status=response.status_code, code=error.code, field=error.field)
            logger.log(
                logging.WARNING if response.status_code >= 500 else logging.INFO, "Refused", extra=about
            )
        # A caller that is still sending would see a reset connection in place of the error.
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_SECONDS):
                while not body_is_read:
                    await asyncio.wait_for(receive_and_note(), _DRAIN_SILENCE_SECONDS)
        await response(scope, receive, send_and_count)

    def _check_key(self, headers: Headers, path: str) -> None:
        if self._key is None:
            return
        scheme, _, given = headers.get("authorization", "").partition(" ")
        # These trainers can set no header, but send a URL's password in this form.
        if scheme.lower() == "basic" and path in _TRAINERS_PATHS:
            with contextlib.suppress(ValueError):
                scheme, given = "bearer", base64.b64decode(given).decode().partition(":")[2]
        matches = hmac.compare_digest(given.strip().encode(), self._key.get_secret_value().encode())
        if scheme.lower() != "bearer" or not matches:
            raise Unauthorized("unauthorized", "Send the service's API key as `Authorization: Bearer KEY`")
