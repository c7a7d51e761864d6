from typing import ClassVar

from manyways_service.partition.base import Candidates, Partitioner
from manyways_service.records import Runtime


class NoPartition(Partitioner):
    """Finds no clusters."""

    name: ClassVar[str] = "none"

    async def partition(self, group: Candidates, runtime: Runtime) -> None:
        return None
