"""Progress on standard error: a bar on a terminal, and now and then a line in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from importlib.util import find_spec

from manyways_service.offline.entry import Entry
from manyways_service.offline.notes import say

_LINE_SECONDS = 10


def with_progress(entries: Iterable[Entry], title: str, responses: int, bar: bool = True) -> Iterator[Entry]:
    return (_bar if bar and sys.stderr.isatty() and find_spec("rich") else _lines)(entries, title, responses)


def _bar(entries: Iterable[Entry], title: str, responses: int) -> Iterator[Entry]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(title, total=responses)
        for entry in entries:
            progress.advance(task, len(entry.group.responses))
            yield entry


def _lines(entries: Iterable[Entry], title: str, responses: int) -> Iterator[Entry]:
    done, last = 0, time.monotonic()
    for entry in entries:
        if done and time.monotonic() - last > _LINE_SECONDS:
            say(f"{title}: {done:,} of {responses:,} responses")
            last = time.monotonic()
        done += len(entry.group.responses)
        yield entry
