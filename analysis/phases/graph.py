"""The graph whose nodes are change points and whose edges are candidate phases."""

import numpy as np

from ...core.compiled import kernel
from .changes import Floats, Indices


def candidates(nodes: Indices | Floats, reach: int, longest: float = np.inf) -> tuple[Indices, Indices]:
    """Pairs of indices into `nodes`, ordered by their first: all pairs, but for two kinds of pruning.

    An edge ends at most `reach` nodes ahead, which keeps their number linear. It spans at most `longest`
    samples, unless it joins neighbours, so that some path always leads from the first node to the last.
    """
    ahead = np.arange(1, min(reach, len(nodes) - 1) + 1)
    tails = np.repeat(np.arange(len(nodes), dtype=np.int64), len(ahead))
    heads = tails + np.tile(ahead, len(nodes))
    tails, heads = tails[heads < len(nodes)], heads[heads < len(nodes)]
    kept = (heads == tails + 1) | (nodes[heads] - nodes[tails] <= longest)
    return tails[kept], heads[kept]


def longest_path(tails: Indices, heads: Indices, weights: Floats) -> list[int]:
    """The edges of the heaviest path from node 0 to the last node. Edges are ordered by their tails."""
    node = heads.max()
    best, arrival = np.full(node + 1, -np.inf), np.full(node + 1, -1)
    best[0] = 0.0
    _relax(tails, heads, weights, best, arrival)
    path = []
    while arrival[node] >= 0:
        path.append(int(arrival[node]))
        node = tails[path[-1]]
    return path[::-1]


@kernel
def _relax(tails: Indices, heads: Indices, weights: Floats, best: Floats, arrival: Indices) -> None:
    for edge in range(len(weights)):
        if best[tails[edge]] + weights[edge] > best[heads[edge]]:
            best[heads[edge]] = best[tails[edge]] + weights[edge]
            arrival[heads[edge]] = edge
