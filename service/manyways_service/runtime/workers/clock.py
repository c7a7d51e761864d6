"""The CPU timer of the call that a worker is running. Outside a worker, these do nothing."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from manyways_service.records import OverBudget

_CHARACTERS_A_BUDGET = 100_000
_KILLED_AT = 1.5


@contextmanager
def off_the_clock() -> Iterator[None]:
    """For work done once, such as an import, which must not count against whichever answer comes first."""
    left = {timer: signal.setitimer(timer, 0)[0] for timer in (signal.ITIMER_VIRTUAL, signal.ITIMER_PROF)}
    try:
        yield
    finally:
        for timer, seconds in left.items():
            signal.setitimer(timer, seconds)


def allow(cpu_seconds: float) -> None:
    """Give this call a budget of its own, in place of `verify_seconds`."""
    if signal.getitimer(signal.ITIMER_PROF)[0]:
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)


def reading_budget(text_seconds: float, characters: int) -> float:
    return text_seconds * (1 + characters / _CHARACTERS_A_BUDGET)


@contextmanager
def interrupted_after(cpu_seconds: float) -> Iterator[None]:
    """Raises `OverBudget`, which spares a new worker's start. C code that ignores this is killed later."""
    allow(_KILLED_AT * cpu_seconds)
    if signal.getitimer(signal.ITIMER_PROF)[0]:
        signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def interrupt(*_: object) -> None:
    """A worker's handler of SIGVTALRM."""
    raise OverBudget
