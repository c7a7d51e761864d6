"""Progress on standard error: a bar on a terminal, and now and then a line in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import redirect_stderr
from typing import Any

from tqdm import tqdm
from tqdm.contrib import DummyTqdmFile

from manyways_service.dumps import FileGroup
from manyways_service.dumps.notes import say

_LINE_SECONDS = 10


def with_progress(
    groups: Iterable[FileGroup], title: str, responses: int, bar: bool = True
) -> Iterator[FileGroup]:
    has_bar, done, last = bar and sys.stderr.isatty(), 0, time.monotonic()
    progress = tqdm(desc=title, total=responses, unit=" responses", disable=not has_bar)
    # Notes that come meanwhile go above the bar.
    above: Any = DummyTqdmFile(sys.stderr) if has_bar else sys.stderr
    with progress, redirect_stderr(above):
        for found in groups:
            if not has_bar and done and time.monotonic() - last > _LINE_SECONDS:
                say(f"{title}: {done:,} of {responses:,} responses")
                last = time.monotonic()
            done += len(found.group.responses)
            progress.update(len(found.group.responses))
            yield found
