"""What a partitioner takes and gives."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from scipy.sparse.csgraph import connected_components

from manyways_service.records import Floats, Rollout, Runtime
from manyways_service.runtime.registry import Component


@dataclass(frozen=True)
class Candidates:
    """A group's responses, then its history. With no reference here, clusters cannot depend on one."""

    prompt: str
    rollouts: Sequence[Rollout]
    embeddings: Floats | None = None
    """Unit rows; present if `needs_embeddings` asked for them."""
    embeddings_are_supplied: bool = False
    """If so, they cannot be compared with any from our own encoder."""

    def only(self, places: list[int]) -> "Candidates":
        embeddings = None if self.embeddings is None else self.embeddings[places]
        return replace(self, rollouts=[self.rollouts[at] for at in places], embeddings=embeddings)


@dataclass(frozen=True)
class Partition:
    labels: Sequence[Hashable]
    """Equal within a cluster."""
    strategies: Sequence[str] | None = None
    """For each response, a short description of its cluster."""
    evidence: Sequence[str | None] | None = None
    """For each response, why its cluster is apart from the others."""


class Partitioner(Component):
    def needs_embeddings(self, group: Candidates) -> bool:
        return False

    @abstractmethod
    async def partition(self, group: Candidates, runtime: Runtime) -> Partition | None:
        """Cluster one group, whatever its order. Raises `ComponentFailed` to fall back on `builtin`."""


def join_above(similarities: Floats, threshold: float) -> list[int]:
    """DARLING's rule: join each pair strictly above the threshold, and take connected components."""
    _, labels = connected_components(similarities > threshold, directed=False)
    return [int(label) for label in labels]


def by_first_appearance(labels: Iterable[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]
