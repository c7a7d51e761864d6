from collections.abc import Sequence
from typing import ClassVar

from manyways.concurrency import gather_or_cancel
from manyways_service.calibration import Calibration, PairModel
from manyways_service.lots import lots
from manyways_service.partition.base import Candidates, Partition, Partitioner
from manyways_service.partition.evidence import Evidence, add_meaning
from manyways_service.partition.names import name_clusters
from manyways_service.records import Runtime

# About 20 ms of a reader's time. A trip for each small group would cost as much as clustering it.
_LOT_CHARACTERS = 2**14


class Builtin(Partitioner):
    """Our approximation of the papers' partitioners: a small fitted model over cheap signals."""

    name: ClassVar[str] = "builtin"

    async def partition(self, group: Candidates, runtime: Runtime) -> Partition:
        (found,) = await _partition_lot([group], runtime)
        return found

    async def partition_all(self, groups: Sequence[Candidates], runtime: Runtime) -> list[Partition]:
        parts = (_partition_lot(part, runtime) for part in lots(groups, _size, _LOT_CHARACTERS))
        return [found for part in await gather_or_cancel(parts) for found in part]


def _size(group: Candidates) -> int:
    return len(group.prompt) + sum(len(rollout.substance) + 200 for rollout in group.rollouts)


async def _partition_lot(groups: list[Candidates], runtime: Runtime) -> list[Partition]:
    async def completed(group: Candidates, found: Partition | Evidence) -> Partition:
        if isinstance(found, Partition):
            return found
        await add_meaning(found, group, runtime)
        return await runtime.read(clustered, group, found, runtime.calibration.kinds[found.kind])

    so_far = await runtime.read(_each_from_text_alone, groups, runtime.calibration)
    return await gather_or_cancel(map(completed, groups, so_far))


def _each_from_text_alone(groups: list[Candidates], calibration: Calibration) -> list[Partition | Evidence]:
    return [_from_text_alone(group, calibration) for group in groups]


def _from_text_alone(group: Candidates, calibration: Calibration) -> Partition | Evidence:
    """The clusters in one trip to a reader; or, if they need the encoder, the evidence so far."""
    evidence = Evidence(group)
    return (
        evidence if evidence.needs_meaning else clustered(group, evidence, calibration.kinds[evidence.kind])
    )


def clustered(group: Candidates, evidence: Evidence, model: PairModel) -> Partition:
    labels = evidence.labels(evidence.merges(model), model.threshold)
    names = name_clusters(group, labels, by_technique=evidence.kind == "worked")
    return Partition(labels, names, evidence.explanations(model, labels))
