"""Getting the chunks of one call to the service and back: concurrency, retries and halving."""

import asyncio
import logging
import math
import random
import time
from datetime import UTC
from email.utils import parsedate_to_datetime

import httpx
from pydantic import ValidationError

from manyways.chunks import Chunk
from manyways.concurrency import gather_or_cancel
from manyways.errors import BadReply, InvalidRequest, ManywaysError, TooLarge, Unauthorized, Unavailable
from manyways.wire.reply import ErrorDetail, ErrorReply, ScoreReply

logger = logging.getLogger("manyways")

_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 8.0
_REFUSALS: dict[int, type[ManywaysError]] = {
    401: Unauthorized,
    403: Unauthorized,
    408: Unavailable,
    413: TooLarge,
    422: InvalidRequest,
    429: Unavailable,
}
# Trainers seed the global generator alike on every rank, and expect no one else to draw from it.
_jitter = random.SystemRandom()


class Delivery:
    def __init__(self, http: httpx.AsyncClient, concurrency: int, retry_for: float) -> None:
        self._http = http
        self._slots = asyncio.Semaphore(concurrency)
        self._retry_for = retry_for
        self._failing_since: float | None = None

    async def send_all(self, chunks: list[Chunk]) -> list[ScoreReply]:
        return [reply for replies in await gather_or_cancel(map(self._send, chunks)) for reply in replies]

    async def _send(self, chunk: Chunk) -> list[ScoreReply]:
        # The slot is held through pauses, so that a busy service sees no more requests than an idle one.
        async with self._slots:
            reply = await self._post_until_settled(chunk)
        return [reply] if reply else await self.send_all(chunk.halves())

    async def _post_until_settled(self, chunk: Chunk) -> ScoreReply | None:
        """The chunk's reply, or None if it should be halved."""
        pause = _FIRST_PAUSE
        while True:
            try:
                response = await self._http.post("score", content=chunk.body())
            except httpx.RequestError as cause:
                too_much, asked_pause = isinstance(cause, httpx.ReadTimeout), 0.0
                message = f"No reply from {self._address()}: {cause!r}"
                error: ManywaysError = Unavailable("unreachable", message)
            else:
                if response.status_code == 200:
                    self._failing_since = None
                    return await asyncio.to_thread(chunk.read_reply, response.content)
                too_much, asked_pause = response.status_code in (413, 504), _retry_after(response)
                error = _refusal(response, chunk)
            if too_much and len(chunk.groups) > 1:
                if isinstance(error, Unavailable) and self._retry_for:
                    self._patience_left(error, 0)
                logger.warning("Halving a chunk of %d groups: %s", len(chunk.groups), error)
                await asyncio.sleep(min(asked_pause, self._retry_for))
                return None
            if not isinstance(error, Unavailable):
                raise error
            left = self._patience_left(error, asked_pause)
            wait = min(asked_pause + _jitter.uniform(pause / 2, pause), left)
            logger.warning("Retrying in %.1f s: %s", wait, error)
            await asyncio.sleep(wait)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _patience_left(self, error: Unavailable, needed: float) -> float:
        """Seconds until giving up, counted from the first failure since any chunk last succeeded."""
        now = time.monotonic()
        self._failing_since = self._failing_since or now
        left = self._failing_since + self._retry_for - now
        if left <= needed:
            message = f"{error.message} (gave up: `retry_for` is {self._retry_for:g} s)"
            raise Unavailable(error.code, message, error.field)
        return left

    def _address(self) -> httpx.URL:
        return self._http.base_url.copy_with(userinfo=b"")


def _refusal(response: httpx.Response, chunk: Chunk) -> ManywaysError:
    status = response.status_code
    try:
        detail = ErrorReply.model_validate_json(response.content).error
    except ValidationError:
        detail = ErrorDetail(code=f"http_{status}", message=f"HTTP {status}: {response.text[:200]!r}")
    kind = _REFUSALS.get(status, Unavailable if status >= 500 and status != 501 else BadReply)
    return kind(detail.code, detail.message, chunk.locate(detail.field))


def _retry_after(response: httpx.Response) -> float:
    header = response.headers.get("Retry-After", "0")
    try:
        seconds = float(header)
    except ValueError:
        try:
            moment = parsedate_to_datetime(header)
        except ValueError:
            return 0.0
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()
    return max(seconds, 0.0) if math.isfinite(seconds) else 0.0
