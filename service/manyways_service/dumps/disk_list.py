"""Keeping records on disk between two passes."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Generic, TypeVar

Record = TypeVar("Record")


class DiskList(ExitStack, Generic[Record]):
    """A temporary file with no name, so that no other process writes it and it never outlives this one."""

    def __init__(self) -> None:
        super().__init__()
        self._file, self._end = self.enter_context(tempfile.TemporaryFile()), 0  # noqa: SIM115

    def append(self, record: Record) -> int:
        """Gives the offset at which it can be read."""
        offset = self._file.seek(self._end)
        self._end += self._file.write(pickle.dumps(record, pickle.HIGHEST_PROTOCOL))
        return offset

    def read(self, offset: int) -> Record:
        self._file.seek(offset)
        record: Record = pickle.load(self._file)
        return record

    def __iter__(self) -> Iterator[Record]:
        offset = 0
        while offset < self._end:
            record, offset = self.read(offset), self._file.tell()
            yield record
