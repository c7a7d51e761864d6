"""Resolving a request's names, so that every fault in it is found before any work starts."""

from dataclasses import dataclass

from manyways.errors import InvalidRequest
from manyways.wire.request import ScoreRequest, Spec
from manyways.wire.validation import FieldProblem
from manyways_service.methods import METHODS, Method
from manyways_service.partition import PARTITIONERS, NoPartition, Partitioner
from manyways_service.runtime.registry import Kind, Registry
from manyways_service.settings import Settings
from manyways_service.verify import VERIFIERS, Verifier


@dataclass(frozen=True)
class Plan:
    request: ScoreRequest
    method: Method
    partitioner: Partitioner
    verifier: Verifier
    group_verifiers: list[Verifier]

    @property
    def matrices_to_include(self) -> set[str]:
        return {name for name in self.request.include if name != "evidence"}

    @property
    def reads_substance(self) -> bool:
        reads_text = self.method.needs - {"clusters"} or self.matrices_to_include
        return bool(reads_text) or not isinstance(self.partitioner, NoPartition)

    @property
    def checks_soundness(self) -> bool:
        """Also for a run that is only watched, whose metrics then show what a bonus would be refused to."""
        deals_in_diversity = bool(self.method.needs) or not isinstance(self.partitioner, NoPartition)
        return self.method.is_guarded and deals_in_diversity


def make_plan(request: ScoreRequest, settings: Settings) -> Plan:
    def resolve(registry: Registry[Kind], spec: Spec, at: str) -> Kind:
        component = registry.resolve(spec, at)
        try:
            component.check(settings)
        except FieldProblem as problem:
            raise InvalidRequest("invalid_request", str(problem), f"{at}.{problem.field}") from None
        return component

    method = resolve(METHODS, request.method, "method")
    partitioner = resolve(PARTITIONERS, request.partitioner, "partitioner")
    verifier = resolve(VERIFIERS, request.verifier, "verifier")
    group_verifiers = []
    for index, group in enumerate(request.groups):
        at = f"groups[{index}]"
        if "clusters" in method.needs and isinstance(partitioner, NoPartition) and group.clusters is None:
            message = f"The method {method.name!r} needs clusters: supply them, or choose a partitioner"
            raise InvalidRequest("invalid_request", message, f"{at}.clusters")
        own = group.verifier
        group_verifiers.append(verifier if own is None else resolve(VERIFIERS, own, f"{at}.verifier"))
    return Plan(request, method, partitioner, verifier, group_verifiers)
