"""The impurity of tables of class counts, and what a part of the rows proves about the whole.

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


def gain_bounds(
    known: ArrayLike, rest: ArrayLike, rest_impurity: float, criterion: Criterion = Criterion.GINI
) -> tuple[float, float]:
    """The least and the most that a split can gain on all rows.

    `known` is its table (branches by classes) on some rows. Of the others only the class counts `rest` are
    known, and that their table's impurity is at least `rest_impurity`.
    """
    table, others = np.asarray(known, dtype=np.float64), np.asarray(rest, dtype=np.float64)
    totals = table.sum(axis=0) + others
    before, rows = impurity(totals, criterion), max(totals.sum(), 1)
    least_after = impurity(table, criterion).sum() + rest_impurity
    # Impurity is the loss of the best forecast for each branch, so the loss of any forecast exceeds it.
    forecast = table + others / len(table)
    forecast /= np.maximum(forecast.sum(axis=1, keepdims=True), 1e-300)
    if criterion == Criterion.GINI:
        loss = 1 - 2 * forecast + (forecast**2).sum(axis=1, keepdims=True)
    else:
        loss = -np.log2(np.maximum(forecast, 1e-300))
    most_after = (table * loss).sum() + others @ loss.max(axis=0)
    return max(0.0, float((before - most_after) / rows)), float((before - least_after) / rows)
