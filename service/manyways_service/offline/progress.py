"""Progress on standard error: a bar on a terminal, and now and then a line in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from importlib.util import find_spec

from manyways_service.dumps import FileGroup
from manyways_service.dumps.notes import say

_LINE_SECONDS = 10


def with_progress(
    groups: Iterable[FileGroup], title: str, responses: int, bar: bool = True
) -> Iterator[FileGroup]:
    return (_bar if bar and sys.stderr.isatty() and find_spec("rich") else _lines)(groups, title, responses)


def _bar(groups: Iterable[FileGroup], title: str, responses: int) -> Iterator[FileGroup]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(title, total=responses)
        for found in groups:
            progress.advance(task, len(found.group.responses))
            yield found


def _lines(groups: Iterable[FileGroup], title: str, responses: int) -> Iterator[FileGroup]:
    done, last = 0, time.monotonic()
    for found in groups:
        if done and time.monotonic() - last > _LINE_SECONDS:
            say(f"{title}: {done:,} of {responses:,} responses")
            last = time.monotonic()
        done += len(found.group.responses)
        yield found
