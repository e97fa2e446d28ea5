"""One form for every tree and forest: written by hand, learned here, or learned across sites."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .base import Model

LEAF = -1
_ARRAY_TYPES = {
    "roots": "i4",
    "feature": "i4",
    "left": "i4",
    "right": "i4",
    "threshold": "f8",
    "weights": "f8",
    "missing_left": "?",
}


@dataclass(frozen=True)
class Leaf:
    weights: Sequence[float]
    """For each class, its count of training rows or its share."""


@dataclass(frozen=True)
class Split:
    """Rows go left if their feature is at most `threshold` or, for a feature with categories, equal to it."""

    feature: int
    threshold: float
    left: "Node"
    right: "Node"
    missing_left: bool = False


Node = Leaf | Split


@dataclass(frozen=True, kw_only=True, eq=False)
class TreeEnsemble(Model):
    """Trees whose leaves' class shares are averaged. The node arrays list parents before their children."""

    kind = "trees"

    roots: NDArray[np.int32]
    feature: NDArray[np.int32]
    """The column that each node tests, or LEAF."""
    threshold: NDArray[np.float64]
    left: NDArray[np.int32]
    """How many nodes further on the left child is; for a leaf, its row of `weights`."""
    right: NDArray[np.int32]
    missing_left: NDArray[np.bool_]
    weights: NDArray[np.float64]

    def __post_init__(self) -> None:
        # The compiled walk checks no bounds, so nothing unchecked may reach it.
        super().__post_init__()
        for name, dtype in _ARRAY_TYPES.items():
            array = np.asarray(getattr(self, name)).astype(dtype, "C", "same_kind", copy=False)
            object.__setattr__(self, name, array)
        count = self.feature.size
        nodes = (self.feature, self.threshold, self.left, self.right, self.missing_left)
        if any(array.shape != (count,) for array in nodes) or self.weights.shape[1:] != (len(self.classes),):
            raise ValueError("its arrays differ in size")
        if self.roots.ndim != 1 or not self.roots.size or self.roots.min() < 0 or self.roots.max() >= count:
            raise ValueError("a tree has no root")
        room = np.arange(count, 0, -1, dtype=np.int32)
        sound_split = (np.minimum(self.left, self.right) > 0) & (np.maximum(self.left, self.right) < room)
        sound_split &= (self.feature >= 0) & (self.feature < len(self.features)) & ~np.isnan(self.threshold)
        sound_leaf = (self.feature == LEAF) & (self.left >= 0) & (self.left < len(self.weights))
        if not (sound_split | sound_leaf).all():
            raise ValueError("a node points outside its tree")
        totals = self.weights.sum(axis=1)
        if not (np.isfinite(totals).all() and (totals > 0).all() and (self.weights >= 0).all()):
            raise ValueError("a leaf has no valid class weights")

    def predict_proba(self, matrix: ArrayLike) -> NDArray[np.float64]:
        from .walk import mean_shares

        shares = self.weights / self.weights.sum(axis=1, keepdims=True)
        return mean_shares(*self._walk_arguments(matrix), shares)

    def leaves(self, matrix: ArrayLike) -> NDArray[np.int32]:
        """The node at which each row ends in each tree; `weights[left[node]]` are its class counts."""
        from .walk import final_nodes

        return final_nodes(*self._walk_arguments(matrix))

    def _walk_arguments(self, matrix: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.int32], Any]:
        rows = np.require(matrix, np.float64, ["C", "W", "E"])
        if rows.ndim != 2 or rows.shape[1] != len(self.features):
            raise ValueError(f"expected rows of {len(self.features)} features, not the shape {rows.shape}")
        categorical = np.array([name in self.categories for name in self.features], dtype=bool)
        nodes = (self.feature, self.threshold, self.left, self.right, self.missing_left, categorical)
        return rows, self.roots, nodes

    @classmethod
    def from_tree(cls, root: Node, features: Sequence[str], classes: Sequence[str], **others: Any) -> Self:
        """A model of one tree; `others` are its `categories`, `metadata` and `extras`."""
        queue, nodes, weights = [root], [], []
        for index, node in enumerate(queue):
            if isinstance(node, Leaf):
                weights.append(node.weights)
                nodes.append((LEAF, 0.0, len(weights) - 1, 0, False))
            else:
                step = len(queue) - index
                nodes.append((node.feature, node.threshold, step, step + 1, node.missing_left))
                queue += [node.left, node.right]
        names = ("feature", "threshold", "left", "right", "missing_left")
        arrays: dict[str, Any] = dict(zip(names, zip(*nodes, strict=True), strict=True))
        arrays |= {"roots": [0], "weights": weights}
        return cls(features=tuple(features), classes=tuple(classes), **arrays, **others)

    @classmethod
    def from_sklearn(cls, estimator: Any, features: Sequence[str], **others: Any) -> Self:
        """The same predictions as a fitted decision tree, random forest or Extra-Trees classifier."""
        trees = [member.tree_ for member in getattr(estimator, "estimators_", [estimator])]
        sizes = [tree.node_count for tree in trees]

        def joined(attribute: str) -> NDArray[Any]:
            return np.concatenate([getattr(tree, attribute) for tree in trees])

        place = np.concatenate([np.arange(size) for size in sizes])
        is_leaf = joined("children_left") < 0
        counts = joined("value")[is_leaf, 0] * joined("weighted_n_node_samples")[is_leaf, None]
        # Most leaves of a forest are alike, so each distinct one is stored once.
        as_bytes = np.ascontiguousarray(counts).view(f"V{counts.shape[1] * counts.itemsize}").ravel()
        _, distinct, row_of_leaf = np.unique(as_bytes, return_index=True, return_inverse=True)
        left = joined("children_left") - place
        left[is_leaf] = row_of_leaf
        return cls(
            features=tuple(features),
            classes=tuple(map(str, estimator.classes_)),
            roots=np.cumsum([0, *sizes[:-1]]),
            feature=np.where(is_leaf, LEAF, joined("feature")),
            threshold=np.where(is_leaf, 0.0, _for_doubles(joined("threshold"))),
            left=left,
            right=np.where(is_leaf, 0, joined("children_right") - place),
            missing_left=joined("missing_go_to_left").astype(bool),
            weights=counts[distinct],
            **others,
        )

    def tree(self, index: int = 0) -> Node:
        """One tree as linked nodes."""
        order = [int(self.roots[index])]
        for at in order:
            if self.feature[at] != LEAF:
                order += [at + int(self.left[at]), at + int(self.right[at])]
        built: dict[int, Node] = {}
        for at in reversed(order):
            if self.feature[at] == LEAF:
                built[at] = Leaf(self.weights[self.left[at]].tolist())
            else:
                children = built[at + int(self.left[at])], built[at + int(self.right[at])]
                test = int(self.feature[at]), float(self.threshold[at])
                built[at] = Split(*test, *children, bool(self.missing_left[at]))
        return built[order[0]]


def _for_doubles(thresholds: NDArray[np.float64]) -> NDArray[np.float64]:
    """scikit-learn rounds a value to single precision and then compares; these split the unrounded alike."""
    below = thresholds.astype(np.float32)
    below = np.where(below > thresholds, np.nextafter(below, np.float32(-np.inf)), below)
    halfway = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
    return np.where(halfway.astype(np.float32) > below, np.nextafter(halfway, -np.inf), halfway)
