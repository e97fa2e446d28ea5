"""The best thresholds that a given tree can have on given data, found exactly.

Three facts about trees spare us trying every combination. Once a test's threshold is fixed, its two
branches see different rows and are solved apart. A test with two leaves is solved in one sweep. And a
branch never makes fewer errors on more rows, so between two tried thresholds none can make fewer errors
than the `then` branch does at the lower one plus the `else` branch at the higher one.
"""

import heapq
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .rules import Rule
from .thresholds import Hits, RankedTest, ThresholdSpace

MAX_WORK = 2_000_000_000
"""Rows visited before giving up: some ten seconds. The work grows exponentially with a tree's depth."""
_WORK_PER_VISIT = 3000


class Optimum(NamedTuple):
    accuracy: float
    tree: Rule


class _Solution(NamedTuple):
    errors: int
    choices: dict[int, int]


class _TooMuchWork(Exception):
    pass


def exact_optimum(tree: Rule, scores: Any, labels: Any, max_work: int = MAX_WORK) -> Optimum | None:
    """The optimum over the values in `scores` (a DataFrame or dict), or None if it takes over `max_work`."""
    space = ThresholdSpace(tree, scores, np.asarray(labels, dtype=str))
    try:
        best = _Search(max_work).solve(space.root, np.arange(space.rows))
    except _TooMuchWork:
        return None
    candidate = [best.choices[index] for index in range(len(space.sizes))]
    return Optimum((space.rows - best.errors) / space.rows, space.tree_of(candidate))


class _Search:
    def __init__(self, work: int) -> None:
        self.work_left = work

    def solve(self, node: RankedTest | Hits, rows: NDArray[np.int64]) -> _Solution:
        if not isinstance(node, RankedTest):
            return _Solution(len(rows) - int(np.count_nonzero(node[rows])), {})
        self.work_left -= _WORK_PER_VISIT + len(rows) + len(node.choices)
        if self.work_left < 0:
            raise _TooMuchWork
        if isinstance(node.then, RankedTest) or isinstance(node.otherwise, RankedTest):
            return self._branch_and_bound(node, rows)
        right_otherwise = node.otherwise[rows]
        gains = node.then[rows].astype(np.float64) - right_otherwise
        gained = np.bincount(node.ranks[rows], gains, len(node.choices))[: len(node.choices)].cumsum()
        choice = int(gained.argmax())
        return _Solution(len(rows) - int(right_otherwise.sum() + gained[choice]), {node.index: choice})

    def _branch_and_bound(self, node: RankedTest, rows: NDArray[np.int64]) -> _Solution:
        rows = rows[node.ranks[rows].argsort()]
        ranks = node.ranks[rows]
        cuts = np.unique(np.append(0, ranks[ranks < len(node.choices)]))
        passing = ranks.searchsorted(cuts, "right")
        errors: dict[int, tuple[int, int]] = {}

        def attempt(at: int) -> _Solution:
            then = self.solve(node.then, rows[: passing[at]])
            otherwise = self.solve(node.otherwise, rows[passing[at] :])
            errors[at] = then.errors, otherwise.errors
            return _Solution(sum(errors[at]), {node.index: int(cuts[at])} | then.choices | otherwise.choices)

        last = len(cuts) - 1
        best = min(map(attempt, {0, last}), key=lambda solution: solution.errors)
        gaps = [(errors[0][0] + errors[last][1], 0, last)]
        while gaps and gaps[0][0] < best.errors:
            _, low, high = heapq.heappop(gaps)
            if high - low > 1:
                middle = (low + high) // 2
                best = min(best, attempt(middle), key=lambda solution: solution.errors)
                for start, end in ((low, middle), (middle, high)):
                    heapq.heappush(gaps, (errors[start][0] + errors[end][1], start, end))
        return best
