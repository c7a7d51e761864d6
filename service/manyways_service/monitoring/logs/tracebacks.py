"""Tracebacks without their exceptions' messages, which often quote the text that they failed on."""

import linecache
import re
import traceback

from manyways_service.records import CallFailed

_WITHHELD = "(message withheld; log_responses shows it)"
# These speak of the machine, not of their input. torch's go by name, so as not to import it.
_HARMLESS_KINDS = (ImportError, MemoryError, OSError)
_HARMLESS_NAMES = ("OutOfMemoryError", "AcceleratorError")

_FRAME = re.compile(
    r'^  File "(.+)", line (\d+), in ([\w<>]+)\n(?:(?:    .*\n)*([\w.]+)(?=:|$))?', re.MULTILINE
)


def without_messages(error: BaseException) -> str:
    return "".join(_describe(error, set())).rstrip()


def _describe(error: BaseException, seen: set[int]) -> list[str]:
    seen.add(id(error))
    lines = []
    earlier = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    if earlier and id(earlier) not in seen:
        lines += [*_describe(earlier, seen), "\nWhich led to:\n\n"]
    lines += ["Traceback (most recent call last):\n", *traceback.format_tb(error.__traceback__)]
    name = type(error).__name__
    if isinstance(error, CallFailed):
        lines += [f"{name}, in a worker:\n", *_describe_printed(str(error))]
    elif isinstance(error, _HARMLESS_KINDS) or name in _HARMLESS_NAMES:
        lines.append(f"{name}: {error}\n")
    else:
        lines.append(f"{name}: {_WITHHELD}\n")
    if isinstance(error, BaseExceptionGroup):
        for member in error.exceptions:
            if id(member) not in seen:
                lines += ["\nIn that group:\n\n", *_describe(member, seen)]
    return lines


def _describe_printed(printed: str) -> list[str]:
    """A worker's traceback comes as text, in which a message can imitate frames: only real ones are kept."""
    lines = []
    for path, number, function, kind in _FRAME.findall(printed):
        if path.endswith(".py") and (source := linecache.getline(path, int(number)).strip()):
            lines.append(f'  File "{path}", line {number}, in {function}\n    {source}\n')
            if kind:
                lines.append(f"{kind}: {_WITHHELD}\n")
    return lines
