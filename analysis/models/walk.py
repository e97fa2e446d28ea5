"""The compiled walk of rows down trees. It stands apart so that loading a model does not load numba."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.compiled import kernel

# Rows go down one tree a block at a time, so that both the tree and the rows stay in the cache.
_BLOCK = 512


def final_nodes(rows: NDArray[np.float64], roots: NDArray[np.int32], nodes: Any) -> NDArray[np.int32]:
    ends = np.empty((len(roots), len(rows)), np.int32)
    _find_ends(rows, roots, nodes, np.empty(_BLOCK, np.int64), ends)
    return ends.T


def mean_shares(
    rows: NDArray[np.float64], roots: NDArray[np.int32], nodes: Any, shares: NDArray[np.float64]
) -> NDArray[np.float64]:
    total = np.zeros((len(rows), shares.shape[1]))
    _add_shares(rows, roots, nodes, shares, np.empty(_BLOCK, np.int64), np.empty(_BLOCK, np.int32), total)
    return total / len(roots)


@kernel
def _descend(
    rows: NDArray[np.float64], root: int, nodes: Any, moving: NDArray[np.int64], ends: NDArray[np.int32]
) -> None:
    """All rows take one step in turn: the processor overlaps their loads and has no branch to guess."""
    feature, threshold, left, right, missing_left, categorical = nodes
    for place in range(len(rows)):
        moving[place], ends[place] = place, root
    count = len(rows) if feature[root] >= 0 else 0
    while count:
        still = 0
        for place in range(count):
            row = np.uint64(moving[place])
            node = np.uint64(ends[row])
            column = np.uint64(feature[node])
            value, limit = rows[row, column], threshold[node]
            goes_left = (value == limit) | ((value < limit) & ~categorical[column])
            goes_left |= (value != value) & missing_left[node]
            child = np.int64(node) + right[node] + goes_left * (left[node] - right[node])
            ends[row] = child
            moving[np.uint64(still)] = row
            still += feature[np.uint64(child)] >= 0
        count = still


@kernel
def _find_ends(
    rows: NDArray[np.float64],
    roots: NDArray[np.int32],
    nodes: Any,
    moving: NDArray[np.int64],
    ends: NDArray[np.int32],
) -> None:
    for start in range(0, len(rows), _BLOCK):
        for tree in range(len(roots)):
            _descend(
                rows[start : start + _BLOCK], roots[tree], nodes, moving, ends[tree, start : start + _BLOCK]
            )


@kernel
def _add_shares(
    rows: NDArray[np.float64],
    roots: NDArray[np.int32],
    nodes: Any,
    shares: NDArray[np.float64],
    moving: NDArray[np.int64],
    ends: NDArray[np.int32],
    total: NDArray[np.float64],
) -> None:
    row_of_leaf = nodes[2]
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        for root in roots:
            _descend(block, root, nodes, moving, ends)
            for row in range(len(block)):
                leaf = row_of_leaf[ends[row]]
                for label in range(shares.shape[1]):
                    total[start + row, label] += shares[leaf, label]
