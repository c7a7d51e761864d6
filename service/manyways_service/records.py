"""What the stages hand to one another, so that none has to import another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar, TypeVarTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


@dataclass(frozen=True)
class Rollout:
    """One response, as extraction reads it."""

    reply: str
    """The last turn, without its thinking."""
    answer: str | None
    """The final answer that it commits to."""
    substance: str
    """The text that counts for strategy, thinking included."""


@dataclass(frozen=True)
class Embedded:
    vector: NDArray[np.float32]
    """Of unit length."""
    cut: bool
    """The text ran past the cap on tokens, and its end was left out."""


class OverBudget(Exception):
    """An isolated call ran out of CPU time or memory."""


class ComponentFailed(Exception):
    """Raised by a verifier or partitioner whose outside model failed. The group is scored as degraded."""


class Runtime(Protocol):
    """Where components do their heavy work, since they are called on the event loop."""

    async def compute(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """Call on a thread: for work whose cost is bounded by the size of its input."""

    async def isolated(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """Call a module-level function in a killable worker. Raises `OverBudget`."""

    async def embed(self, texts: Sequence[str]) -> list[Embedded]:
        """Embed through the shared batcher and its cache."""
