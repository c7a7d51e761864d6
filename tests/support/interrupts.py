"""Signals that land at a chosen place in the code, not at a chosen time."""

import signal
import sys
from contextlib import contextmanager, nullcontext, suppress


@contextmanager
def signalled_at(is_the_place, number=signal.SIGINT, swallowed=False):
    """Signals this thread on entering the first frame so chosen, whose name the list then holds."""
    landed = []

    def watch(frame, event, argument):
        if event == "call" and not landed and is_the_place(frame):
            landed.append(frame.f_code.co_qualname)
            with suppress(BaseException) if swallowed else nullcontext():
                signal.raise_signal(number)

    # A job in the background of a shell would inherit an ignored SIGINT.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    hook = sys.unraisablehook
    sys.setprofile(watch)
    try:
        yield landed
    finally:
        sys.setprofile(None)
        signal.signal(signal.SIGINT, usual)
        sys.unraisablehook = hook
