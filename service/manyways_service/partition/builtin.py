from typing import ClassVar

from manyways_service.calibration import Calibration, PairModel
from manyways_service.partition.base import Candidates, Partition, Partitioner
from manyways_service.partition.evidence import Evidence, add_meaning
from manyways_service.partition.names import name_clusters
from manyways_service.records import Runtime


class Builtin(Partitioner):
    """Our approximation of the papers' partitioners: a small fitted model over cheap signals."""

    name: ClassVar[str] = "builtin"

    async def partition(self, group: Candidates, runtime: Runtime) -> Partition:
        found = await runtime.read(_from_text_alone, group, runtime.calibration)
        if isinstance(found, Partition):
            return found
        await add_meaning(found, group, runtime)
        return await runtime.read(clustered, group, found, runtime.calibration.kinds[found.kind])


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
