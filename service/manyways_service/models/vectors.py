from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from manyways_service.records import Floats


def unit_rows(vectors: Sequence[ArrayLike]) -> Floats:
    rows = np.array(vectors, dtype=np.float64)
    # Scaled first, so that very large or small entries neither overflow nor vanish when squared.
    rows /= np.abs(rows).max(axis=1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


def unit_sum(rows: NDArray[np.float32], weights: ArrayLike) -> NDArray[np.float32]:
    total = np.asarray(weights, np.float64) @ rows
    if not total.any():  # A static model's reading of an empty text.
        total = np.ones_like(total)
    return np.asarray(total / np.linalg.norm(total), np.float32)
