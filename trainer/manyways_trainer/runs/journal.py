"""A file that grows with a run, and goes back with it to its checkpoint."""

import os
from pathlib import Path


class Journal:
    def __init__(self, path: Path, kept_bytes: int) -> None:
        """Drops what was written after the checkpoint, since those steps are run again."""
        self._file = path.open("ab")
        self._file.truncate(min(kept_bytes, self._file.tell()))

    def append(self, lines: bytes) -> None:
        self._file.write(lines)
        self._file.flush()

    def sync(self) -> int:
        """The file's size, once it is all on disk."""
        os.fsync(self._file.fileno())
        return os.fstat(self._file.fileno()).st_size

    def close(self) -> None:
        self._file.close()
