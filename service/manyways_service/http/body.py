"""From a request's bytes to a `ScoreRequest`, and from a `ScoreReply` to bytes."""

import asyncio
import json
import re
import zlib
from collections.abc import AsyncIterator, Callable
from typing import Any

from starlette.requests import Request

from manyways.errors import InvalidRequest, TooLarge, Unavailable
from manyways.wire.reply import ScoreReply
from manyways.wire.request import ScoreRequest
from manyways.wire.validation import validate
from manyways_service.http.admission import Ticket, count_responses, past_limit
from manyways_service.settings import Settings

_GZIP_OR_ZLIB_HEADER = zlib.MAX_WBITS | 32
# Parsing more would hold the interpreter's lock for seconds. 64 MB of embeddings has fewer.
_MOST_VALUES = 2**23
_VALUES_A_CONTAINER = 8
_STRING = re.compile(rb'"(?:[^"\\]++|\\.?)*+"?', re.DOTALL)


async def read_body(request: Request, settings: Settings, ticket: Ticket) -> bytearray:
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "gzip", "deflate"):
        raise InvalidRequest("unsupported_encoding", "Content-Encoding should be gzip, deflate or absent")
    limit = settings.max_body_bytes
    too_large = past_limit(settings, "max_body_bytes", "The body is too large")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    inflater = None if encoding == "identity" else zlib.decompressobj(_GZIP_OR_ZLIB_HEADER)
    body = bytearray()
    try:
        async for chunk in _chunks(request, settings.read_seconds):
            if inflater:
                chunk = await asyncio.to_thread(inflater.decompress, chunk, limit - len(body) + 1)
            if len(body) + len(chunk) > limit:
                raise too_large
            if inflater and inflater.unused_data:
                raise zlib.error("data after the end of the stream")
            ticket.take("bytes", len(chunk))
            body += chunk
        if inflater and not inflater.eof:
            raise zlib.error("the stream is cut short")
    except zlib.error as error:
        raise InvalidRequest("invalid_body", f"The body is not valid {encoding}: {error}") from None
    return body


async def _chunks(request: Request, seconds: float) -> AsyncIterator[bytes]:
    stream = request.stream()
    try:
        while chunk := await asyncio.wait_for(anext(stream), seconds):
            yield chunk
    except TimeoutError:
        raise Unavailable("slow_caller", f"None of the body came for read_seconds = {seconds:g}") from None


def parse_request(
    body: bytearray, settings: Settings, translate: Callable[[Any], Any]
) -> tuple[ScoreRequest, int]:
    """The request, and how many responses it holds."""
    if _values(body) > _MOST_VALUES and _values(_STRING.sub(b"", body)) > _MOST_VALUES:
        counting = f"counting each array and object as {_VALUES_A_CONTAINER}"
        raise TooLarge("too_large", f"The body has more than {_MOST_VALUES} values, {counting}")
    try:
        # The standard parser, since faster ones refuse the lone surrogates that a policy can write.
        text = body.decode("utf-8-sig", "surrogatepass")
        payload = json.loads(text, strict=False, object_pairs_hook=_without_repeats)
    except UnicodeDecodeError as error:
        raise InvalidRequest("invalid_body", f"The body is not UTF-8, at byte {error.start}") from None
    except RecursionError:
        raise InvalidRequest("invalid_body", "The body is nested too deeply") from None
    except ValueError as error:
        raise InvalidRequest("invalid_body", f"The body is not valid JSON: {error}") from None
    payload = translate(payload)
    responses = count_responses(payload, settings)
    return validate(ScoreRequest, payload), responses


def _values(body: bytes | bytearray) -> int:
    return body.count(b",") + _VALUES_A_CONTAINER * (body.count(b"[") + body.count(b"{"))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Being Python, this hook also lets the event loop run while a large body is parsed.
    members: dict[str, Any] = {}
    for name, value in pairs:
        if name in members:
            raise ValueError(f"an object has the key {name[:60]!r} twice")
        members[name] = value
    return members


def encode_reply(reply: ScoreReply) -> bytes:
    # A group at a time, since each call holds the interpreter's lock until it returns.
    groups = ",".join([group.model_dump_json() for group in reply.groups])
    return f'{reply.model_dump_json(exclude={"groups"})[:-1]},"groups":[{groups}]}}'.encode()
