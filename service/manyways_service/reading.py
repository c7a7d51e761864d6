"""The extraction stage. It is pure Python over every character, so it is spread over the readers."""

import gc
import importlib
from collections.abc import Sequence
from dataclasses import dataclass

from manyways.concurrency import gather_or_cancel
from manyways.wire.chat import Chat, characters
from manyways_service import soundness
from manyways_service.extract import extract, reduced, with_sentences
from manyways_service.lots import lots
from manyways_service.records import Rollout, Runtime

# About 50 ms of a reader's time, which is how long a small request may wait for one.
_LOT_CHARACTERS = 2**16
# Under this, a thread has finished before a reader would have had the text.
_BRIEF_CHARACTERS = 1000
_ALLOCATIONS_A_COLLECTION = 100_000


@dataclass(frozen=True, slots=True)
class Unread:
    response: Chat
    prompt: str
    starts_thinking: bool
    truncated: bool
    reduce: bool
    is_checked: bool
    """For soundness."""


async def read_all(items: Sequence[Unread], runtime: Runtime) -> list[Rollout]:
    parts = list(lots(items, _size, _LOT_CHARACTERS))
    run = runtime.compute if len(parts) == 1 and sum(map(_size, items)) < _BRIEF_CHARACTERS else runtime.read
    return [
        rollout for part in await gather_or_cancel(run(_read, part) for part in parts) for rollout in part
    ]


def warm_up() -> None:
    importlib.import_module("manyways_service.partition")  # Its work comes to the readers too.
    _read([Unread(r"So x = \boxed{1}", "Solve x + 1 = 2.", False, False, True, True)])
    soundness.warm_up()
    # Reading makes many small sets and hardly any cycles, so the usual collections would be wasted.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)


def _size(item: Unread) -> int:
    return characters(item.response) + len(item.prompt) // 4 + 100


def _read(items: list[Unread]) -> list[Rollout]:
    # A policy that has collapsed repeats itself word for word.
    keys = [item if isinstance(item.response, str) else at for at, item in enumerate(items)]
    found = {key: _read_one(item) for key, item in dict(zip(keys, items, strict=True)).items()}
    return [found[key] for key in keys]


def _read_one(item: Unread) -> Rollout:
    rollout = extract(
        item.response, item.prompt, starts_thinking=item.starts_thinking, truncated=item.truncated
    )
    if item.reduce:
        return reduced(rollout, item.prompt)
    return with_sentences(rollout) if item.is_checked else rollout
