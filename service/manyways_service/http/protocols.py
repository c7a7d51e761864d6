"""What each scoring route takes and gives. The trainers' routes see no groups, so they only verify."""

import json
import logging
import re
import unicodedata
from typing import Annotated, Any, Protocol

from pydantic import BaseModel, BeforeValidator, Field

from manyways.errors import InvalidRequest, Unavailable
from manyways.wire.chat import Chat
from manyways.wire.reply import ScoredGroup, ScoreReply
from manyways.wire.request import ScoreRequest
from manyways.wire.validation import validate
from manyways.wire.values import Reference, Text
from manyways_service.http.body import encode_reply

logger = logging.getLogger(__name__)

_PROBE_CHARACTERS = 32
_MOST_PROBES = 50

Label = Annotated[Reference | None, BeforeValidator(lambda label: None if label == "" else label)]


class Wire(Protocol):
    def read(self, payload: Any) -> Any:
        """The body of a /score request."""

    def write(self, request: ScoreRequest, reply: ScoreReply) -> bytes: ...


class Native:
    def read(self, payload: Any) -> Any:
        return payload

    def write(self, request: ScoreRequest, reply: ScoreReply) -> bytes:
        return encode_reply(reply)


class SlimeSample(BaseModel):
    prompt: Chat = ""
    response: Text
    label: Label = None


class OpenRlhfSample(BaseModel):
    query: Annotated[list[Text], Field(min_length=1, max_length=1)]
    """The prompt and the response, joined."""
    prompts: Annotated[list[Text], Field(min_length=1, max_length=1)]
    labels: Annotated[list[Label], Field(min_length=1, max_length=1)]


class OpenRlhfReward(BaseModel):
    rewards: float
    scores: float
    extra_logs: dict[str, float]


class _PerSample:
    def __init__(self, verifier: str) -> None:
        self._verifier = verifier

    def _request(self, prompt: Chat, response: str, label: Any) -> dict[str, Any]:
        group = {"prompt": prompt, "responses": [response], "reference": label}
        return {"groups": [group], "method": "grpo", "verifier": self._verifier, "partitioner": "none"}

    def _scored(self, request: ScoreRequest, reply: ScoreReply) -> ScoredGroup:
        """These protocols have no place for a warning."""
        (group,) = reply.groups
        if group.degraded:
            raise Unavailable("degraded", " ".join(group.warnings))
        if group.correct[0] is None:
            if request.groups[0].reference is None:
                raise InvalidRequest(
                    "invalid_request", "Is missing: name the dataset's label column", "label"
                )
            logger.warning("A response gets 0, as will all to its prompt: %r", group.warnings)
        return group


class Slime(_PerSample):
    def read(self, payload: Any) -> Any:
        sample = validate(SlimeSample, payload)
        return self._request(sample.prompt, sample.response, sample.label)

    def write(self, request: ScoreRequest, reply: ScoreReply) -> bytes:
        return json.dumps(self._scored(request, reply).base_rewards[0]).encode()


class OpenRlhf(_PerSample):
    def read(self, payload: Any) -> Any:
        sample = validate(OpenRlhfSample, payload)
        (query,), (prompt,), (label,) = sample.query, sample.prompts, sample.labels
        return self._request(prompt, after_prompt(query, prompt), label)

    def write(self, request: ScoreRequest, reply: ScoreReply) -> bytes:
        group = self._scored(request, reply)
        correct, unjudged = float(bool(group.correct[0])), float(group.correct[0] is None)
        logs = {"manyways_accuracy": correct, "manyways_unjudged": unjudged}
        return (
            OpenRlhfReward(rewards=group.base_rewards[0], scores=correct, extra_logs=logs)
            .model_dump_json()
            .encode()
        )


def after_prompt(query: str, prompt: str) -> str:
    """The prompt has been through a tokenizer, which may have changed its spacing or cut off its start."""
    if query.startswith(prompt):
        return query[len(prompt) :]
    query = unicodedata.normalize("NFKC", query)
    whole, asked = "".join(query.split()), "".join(unicodedata.normalize("NFKC", prompt).split())
    start = 0
    for _ in range(_MOST_PROBES):
        if whole.startswith(asked[start:]):
            return _after_visible(query, len(asked) - start)
        if (start := asked.find(whole[:_PROBE_CHARACTERS], start + 1)) < 0:
            break
    # Taking it all as the response would grade any example in the prompt.
    raise InvalidRequest("invalid_request", "Does not begin with its prompt", "query[0]")


def _after_visible(text: str, count: int) -> str:
    for word in re.finditer(r"\S+", text):
        if count <= len(word[0]):
            return text[word.start() + count :]
        count -= len(word[0])
    return ""
