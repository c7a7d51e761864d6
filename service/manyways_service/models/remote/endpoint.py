"""Posting to a model's server, with retries, one time limit, and fast failure in an outage."""

import asyncio
import json
import time
from collections.abc import Callable
from typing import Any

import httpx
import tenacity

from manyways_service.records import ComponentFailed, Result, TooLong
from manyways_service.settings import Settings

_ATTEMPTS = 3
_BACKOFF = tenacity.wait_exponential(0.15, exp_base=3) + tenacity.wait_random(0, 0.2)
_LARGEST_REPLY_BYTES = 2**20
_REST_SECONDS = 2.0


class Retry(Exception):
    def __init__(self, cause: str, *, unreachable: bool = False, after: float = 0) -> None:
        super().__init__(cause)
        self.unreachable, self.after = unreachable, after


class Endpoint:
    def __init__(self, url: str, settings: Settings, kind: str) -> None:
        """`kind` starts the names of its settings: `judge` or `classifier`."""
        self._url, self._kind = url, kind
        self._seconds: float = getattr(settings, f"{kind}_seconds")
        key, concurrency = getattr(settings, f"{kind}_api_key"), getattr(settings, f"{kind}_concurrency")
        self._http = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {key.get_secret_value()}"} if key else {},
            limits=httpx.Limits(max_connections=concurrency),
            timeout=None,  # One limit covers a question and its retries.
        )
        self.slots = asyncio.Semaphore(concurrency)
        """To be held around `post`."""
        self._last_heard = 0.0
        self._outage = (0.0, "")

    async def close(self) -> None:
        await self._http.aclose()

    async def post(self, body: dict[str, Any], read: Callable[[Any], Result]) -> Result:
        """Raises `ComponentFailed`, with a cause that holds neither the URL nor the server's text."""
        # Without this, each queued question would wait out the limit in turn, and the request its deadline.
        until, cause = self._outage
        if (started := time.monotonic()) < until:
            raise ComponentFailed(cause)
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(Retry),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=_wait,
            reraise=True,
        )
        try:
            async with asyncio.timeout(self._seconds):
                return await retrying(self._post_once, body, read)
        except TimeoutError:
            cause, unreachable = f"no reply within {self._kind}_seconds = {self._seconds:g}", True
        except Retry as failure:
            cause, unreachable = f"{failure}, {_ATTEMPTS} times", failure.unreachable
        if unreachable and self._last_heard < started:
            self._outage = (time.monotonic() + _REST_SECONDS, cause)
        raise ComponentFailed(cause)

    async def _post_once(self, body: dict[str, Any], read: Callable[[Any], Result]) -> Result:
        try:
            async with self._http.stream("POST", self._url, json=body) as response:
                self._check_status(response)
                content = b""
                async for chunk in response.aiter_bytes():
                    if len(content := content + chunk) > _LARGEST_REPLY_BYTES:
                        raise Retry("its reply does not end")
        except httpx.HTTPError as error:
            raise Retry(f"it cannot be reached ({type(error).__name__})", unreachable=True) from None
        self._last_heard = time.monotonic()
        try:
            return read(json.loads(content))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Retry("its reply is not the JSON that was asked for") from None

    def _check_status(self, response: httpx.Response) -> None:
        status, kind = response.status_code, self._kind
        if status in (408, 429) or status >= 500:
            wait = response.headers.get("Retry-After", "")
            raise Retry(f"it answered {status}", unreachable=True, after=int(wait) if wait.isdecimal() else 0)
        if status in (400, 413):
            raise TooLong(f"it answered {status}: the text may not fit its context")
        if status != 200:
            to_check = f"{kind}_api_key" if status in (401, 403) else f"{kind}_url and {kind}_model"
            raise ComponentFailed(f"it answered {status}: check {to_check}")


def _wait(attempt: tenacity.RetryCallState) -> float:
    failure = attempt.outcome and attempt.outcome.exception()
    return max(failure.after if isinstance(failure, Retry) else 0, _BACKOFF(attempt))
