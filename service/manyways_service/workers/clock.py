"""The CPU timer of the call that a worker is running. Outside a worker, these do nothing."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def off_the_clock() -> Iterator[None]:
    """For work done once, such as an import, which must not count against whichever answer comes first."""
    left, _ = signal.setitimer(signal.ITIMER_PROF, 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, left)


def allow(cpu_seconds: float) -> None:
    """Give this call a budget of its own, in place of `verify_seconds`."""
    if signal.getitimer(signal.ITIMER_PROF)[0]:
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
