from typing import ClassVar

from manyways_service.calibration import PairModel
from manyways_service.partition.base import Candidates, Partition, Partitioner
from manyways_service.partition.evidence import Evidence, gather_evidence, text_kind
from manyways_service.partition.names import name_clusters
from manyways_service.records import Runtime


class Builtin(Partitioner):
    """Our approximation of the papers' partitioners: a small fitted model over cheap signals."""

    name: ClassVar[str] = "builtin"

    def needs_embeddings(self, group: Candidates) -> bool:
        return text_kind(group) == "short"

    async def partition(self, group: Candidates, runtime: Runtime) -> Partition:
        evidence = await gather_evidence(group, runtime)
        return await runtime.compute(clustered, group, evidence, runtime.calibration.kinds[evidence.kind])


def clustered(group: Candidates, evidence: Evidence, model: PairModel) -> Partition:
    labels = evidence.labels(evidence.merges(model), model.threshold)
    names = name_clusters(group, labels, by_technique=evidence.kind == "worked")
    return Partition(labels, names, evidence.explanations(model, labels))
