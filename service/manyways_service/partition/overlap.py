"""How much each pair of sets has in common."""

from collections.abc import Callable, Hashable, Sequence, Set
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from manyways_service.records import Floats

Term = TypeVar("Term", bound=Hashable)


class Overlap:
    def __init__(self, sets: Sequence[Set[Term]], weight: Callable[[Term], float] = lambda _: 1.0) -> None:
        # Sorted, so that sums are taken in the same order in every process.
        columns = {term: at for at, term in enumerate(sorted(set().union(*sets), key=repr))}
        indices = np.array(
            [at for own in sets for at in sorted(map(columns.__getitem__, own))], dtype=np.int64
        )
        roots = np.sqrt([weight(term) for term in columns])
        starts = np.cumsum([0, *map(len, sets)])
        rows = csr_array((roots[indices], indices, starts), shape=(len(sets), len(columns) + 1))
        self._shared: Floats = (rows @ rows.T).toarray()
        self._sizes = np.diag(self._shared)
        self._smaller: Floats = np.minimum.outer(self._sizes, self._sizes)

    def containment(self) -> Floats:
        """The share of the smaller set that is in the larger, so that saying more is not differing."""
        return (self._shared + 0.5) / (self._smaller + 1)

    def cosine(self) -> Floats:
        cosines: Floats = (self._shared + 0.5) / (np.sqrt(np.outer(self._sizes, self._sizes)) + 1)
        return cosines

    def lack_of_own(self) -> Floats:
        """Falls with the number of terms that even the smaller set has to itself."""
        logs: Floats = -np.log1p(np.maximum(self._smaller - self._shared, 0))
        return logs / 5
