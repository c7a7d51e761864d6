"""Reading files of rollouts into groups, for `score`, `report` and `calibrate`."""

from manyways_service.dumps.data_types import FileGroup, ReadOptions
from manyways_service.dumps.notes import Notes
from manyways_service.dumps.paths import data_files
from manyways_service.dumps.reader import iter_groups, read_dump

__all__ = ["FileGroup", "Notes", "ReadOptions", "data_files", "iter_groups", "read_dump"]
