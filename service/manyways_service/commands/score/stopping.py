"""Stopping on Ctrl-C and SIGTERM, with workers ended and no output replaced.

A handler's exception is raised wherever the program happens to be, and some places drop it: pydantic's
serialiser does, and so does any finaliser. So the signal is also remembered.
"""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_received: list[int] = []


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    # A job in the background of a shell is meant to ignore Ctrl-C.
    numbers = [own for own in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(own) != signal.SIG_IGN]
    usual = {number: signal.signal(number, _receive) for number in numbers}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        try:
            stop_if_signalled()  # In place of any error that a library made of it.
        finally:
            _received.clear()


def stop_if_signalled() -> None:
    if _received:
        sys.exit(128 + _received[0])


def _receive(number: int, frame: object) -> None:
    _received.append(number)
    # On the way out, a finaliser that is cut short or meets a half-made object would print a traceback.
    sys.unraisablehook = lambda _: None
    stop_if_signalled()
