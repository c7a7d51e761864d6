"""A worker process: reads pickled calls on standard input and answers on standard output."""

import contextlib
import gc
import os
import pickle
import pkgutil
import resource
import signal
import struct
import sys
import traceback
from typing import Any, BinaryIO, Literal

from manyways_service.records import OverBudget
from manyways_service.runtime.workers.clock import interrupt, reading_budget

LENGTH = struct.Struct("!Q")
_ALLOCATIONS_A_COLLECTION = 100_000

Status = Literal["returned", "over_budget", "raised"]


def frame(message: object) -> bytes:
    data = pickle.dumps(message)
    return LENGTH.pack(len(data)) + data


def collect_rarely() -> None:
    """Reading makes many small sets and hardly any cycles, so the usual collections would be wasted."""
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)


def _call(request: bytes, cpu_seconds: float) -> tuple[Status, Any]:
    try:
        function, arguments = pickle.loads(request)
        # CPU time, so that load does not change a verdict. SIGPROF's default action ends the process,
        # even inside a C loop that no Python handler could interrupt.
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        return "returned", function(*arguments)
    except (OverBudget, MemoryError, RecursionError):
        return "over_budget", None
    except Exception:
        return "raised", traceback.format_exc()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _serve(requests: BinaryIO, replies: BinaryIO, cpu_seconds: float, grows: bool) -> None:
    reply: tuple[Status, Any] = ("returned", None)  # The first one says that we are ready.
    while True:
        replies.write(frame(reply))
        replies.flush()
        header = requests.read(LENGTH.size)
        if len(header) < LENGTH.size:
            return
        request = requests.read(LENGTH.unpack(header)[0])
        reply = _call(request, reading_budget(cpu_seconds, len(request)) if grows else cpu_seconds)


def main(cpu_seconds: str, grows: str, memory_bytes: str, *warm_ups: str) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A stray print must not land among the replies.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.signal(signal.SIGVTALRM, interrupt)
    for name in warm_ups:
        pkgutil.resolve_name(name)()
    if limit := int(memory_bytes):
        with contextlib.suppress(ValueError, OSError):  # macOS does not support this limit.
            resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    with contextlib.suppress(BrokenPipeError), replies:
        _serve(sys.stdin.buffer, replies, float(cpu_seconds), grows == "True")


if __name__ == "__main__":
    main(*sys.argv[1:])
