"""The impurity of tables of class counts.

Impurity here is weighted by rows. It is concave, so that of pooled rows is at least the sum over their parts.
"""

from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

Counts = NDArray[np.int64]
Floats = NDArray[np.float64]


class Criterion(StrEnum):
    GINI = "gini"
    ENTROPY = "entropy"


def impurity(counts: ArrayLike, criterion: Criterion) -> Floats:
    """The impurity of each group of rows, times its size. The last axis holds the classes."""
    cells = np.asarray(counts, dtype=np.float64)
    rows = cells.sum(axis=-1)
    if criterion == Criterion.GINI:
        return np.asarray(rows - (cells * cells).sum(axis=-1) / np.maximum(rows, 1))
    return np.asarray(
        rows * np.log2(np.maximum(rows, 1)) - (cells * np.log2(np.maximum(cells, 1))).sum(axis=-1)
    )
