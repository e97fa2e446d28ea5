"""The space in which a tree's thresholds are searched: for each test, the values that occur in the data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .rules import Rule

Hits = NDArray[np.bool_]
"""A leaf: for each row, whether the leaf's cause is its label."""


@dataclass(frozen=True)
class RankedTest:
    """A test in which choice number `k` lets pass exactly the rows whose `ranks` are at most `k`."""

    index: int
    choices: NDArray[np.float64]
    ranks: NDArray[np.int32]
    then: "RankedTest | Hits"
    otherwise: "RankedTest | Hits"


class ThresholdSpace:
    """A candidate is one choice number for each test, in the order of `Rule.tests`."""

    def __init__(self, tree: Rule, scores: Any, labels: NDArray[np.str_]) -> None:
        self.tree = tree
        self.rows = len(labels)
        self.choices: list[NDArray[np.float64]] = []

        def rank(rule: Rule) -> RankedTest:
            sign = 1 if rule.comparison.startswith("<") else -1
            values = sign * np.asarray(scores[rule.score], dtype=np.float64)
            ordered = np.unique(values[~np.isnan(values)])
            if not ordered.size:
                ordered = np.array([sign * rule.threshold])
            # NaN sorts last, so that no choice lets it pass.
            ranks = ordered.searchsorted(values, "left" if rule.comparison.endswith("=") else "right")
            index = len(self.choices)
            self.choices.append(sign * ordered)
            then, otherwise = (
                rank(branch) if isinstance(branch, Rule) else labels == branch
                for branch in (rule.then, rule.otherwise)
            )
            return RankedTest(index, self.choices[index], ranks.astype(np.int32), then, otherwise)

        self.root = rank(tree)
        self.sizes = np.array([len(choices) for choices in self.choices])

    def accuracies(self, candidates: NDArray[np.int64]) -> NDArray[np.float64]:
        narrow = candidates.astype(np.int32)

        def hits(node: RankedTest | Hits) -> Hits:
            if not isinstance(node, RankedTest):
                return node
            passes = node.ranks <= narrow[:, node.index, None]
            return (passes & hits(node.then)) | (~passes & hits(node.otherwise))

        return np.bitwise_count(np.packbits(hits(self.root), axis=1)).sum(axis=1) / self.rows  # type: ignore[no-any-return]

    def tree_of(self, candidate: Any) -> Rule:
        return self.tree.with_thresholds(
            values[at] for values, at in zip(self.choices, candidate, strict=True)
        )
