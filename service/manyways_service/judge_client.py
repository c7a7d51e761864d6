"""Asking an OpenAI-compatible server for a JSON reply of a given form."""

import asyncio
import hashlib
import json
import random
import re
import time
from typing import Any

import httpx
from cachetools import LRUCache
from pydantic import BaseModel, ValidationError

from manyways_service.records import ComponentFailed, Form
from manyways_service.settings import Settings

_ATTEMPTS = 3
_REMEMBERED_REPLIES = 50_000
_LARGEST_REPLY_BYTES = 2**20
_REST_SECONDS = 2.0
_WRAPPING = re.compile(r"\A.*</think>|```(?:json)?", re.DOTALL)


class _Retry(Exception):
    def __init__(self, cause: str, *, unreachable: bool = False, after: float = 0) -> None:
        super().__init__(cause)
        self.unreachable, self.after = unreachable, after


class JudgeClient:
    def __init__(self, settings: Settings) -> None:
        assert settings.judge_url
        self._settings = settings
        self._url = f"{settings.judge_url.rstrip('/')}/chat/completions"
        key = settings.judge_api_key
        self._http = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {key.get_secret_value()}"} if key else {},
            limits=httpx.Limits(max_connections=settings.judge_concurrency),
            timeout=None,  # One limit covers a question and its retries.
        )
        self._slots = asyncio.Semaphore(settings.judge_concurrency)
        self._replies: LRUCache[bytes, BaseModel] = LRUCache(_REMEMBERED_REPLIES)
        self._last_heard = 0.0
        self._outage = (0.0, "")

    async def close(self) -> None:
        await self._http.aclose()

    async def ask(self, instructions: str, data: str, form: type[Form]) -> Form:
        """Raises `ComponentFailed`, with a cause that holds neither the URL nor the server's text."""
        key = hashlib.sha256(json.dumps([instructions, data, form.__name__]).encode()).digest()
        if isinstance(known := self._replies.get(key), form):
            return known
        async with self._slots:
            if not isinstance(reply := self._replies.get(key), form):
                reply = self._replies[key] = await self._ask_in_time(
                    self._body(instructions, data, form), form
                )
        return reply

    async def _ask_in_time(self, body: dict[str, Any], form: type[Form]) -> Form:
        # Without this, each queued question would wait out the limit in turn, and the request its deadline.
        until, cause = self._outage
        if (started := time.monotonic()) < until:
            raise ComponentFailed(cause)
        try:
            async with asyncio.timeout(self._settings.judge_seconds):
                return await self._ask_with_retries(body, form)
        except TimeoutError:
            cause, unreachable = f"no reply within judge_seconds = {self._settings.judge_seconds:g}", True
        except _Retry as failure:
            cause, unreachable = f"{failure}, {_ATTEMPTS} times", failure.unreachable
        if unreachable and self._last_heard < started:
            self._outage = (time.monotonic() + _REST_SECONDS, cause)
        raise ComponentFailed(cause)

    async def _ask_with_retries(self, body: dict[str, Any], form: type[Form]) -> Form:
        for attempt in range(_ATTEMPTS - 1):
            try:
                return await self._ask_once(body, form)
            except _Retry as failure:
                await asyncio.sleep(max(failure.after, random.uniform(0.1, 0.3) * 3**attempt))
        return await self._ask_once(body, form)

    async def _ask_once(self, body: dict[str, Any], form: type[Form]) -> Form:
        try:
            async with self._http.stream("POST", self._url, json=body) as response:
                _check_status(response)
                content = b""
                async for chunk in response.aiter_bytes():
                    if len(content := content + chunk) > _LARGEST_REPLY_BYTES:
                        raise _Retry("its reply does not end")
        except httpx.HTTPError as error:
            raise _Retry(f"it cannot be reached ({type(error).__name__})", unreachable=True) from None
        self._last_heard = time.monotonic()
        return _validated(content, form)

    def _body(self, instructions: str, data: str, form: type[BaseModel]) -> dict[str, Any]:
        # The nested form is the one that both vLLM and llama.cpp enforce.
        schema = {"name": form.__name__, "strict": True, "schema": form.model_json_schema()}
        return {
            "model": self._settings.judge_model,
            "messages": [{"role": "system", "content": instructions}, {"role": "user", "content": data}],
            "temperature": 0,
            "max_tokens": self._settings.judge_max_tokens,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }


def _check_status(response: httpx.Response) -> None:
    status = response.status_code
    if status in (408, 429) or status >= 500:
        wait = response.headers.get("Retry-After", "")
        raise _Retry(f"it answered {status}", unreachable=True, after=int(wait) if wait.isdecimal() else 0)
    if status != 200:
        hints = {400: "the text may not fit its context", 404: "check judge_url and judge_model"}
        hint = "check judge_api_key" if status in (401, 403) else hints.get(status, "see its log")
        raise ComponentFailed(f"it answered {status}: {hint}")


def _validated(content: bytes, form: type[Form]) -> Form:
    try:
        choice = json.loads(content)["choices"][0]
        if choice.get("finish_reason") == "length":
            raise _Retry("its reply ran past judge_max_tokens")
        return form.model_validate_json(_WRAPPING.sub("", choice["message"]["content"]))
    except (ValidationError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise _Retry("its reply is not the JSON that was asked for") from None
