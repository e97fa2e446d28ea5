"""Gradient-boosted trees for two classes, kept in the form of every other tree model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..models.trees import LEAF, TreeEnsemble


@dataclass(frozen=True, kw_only=True, eq=False)
class BoostedTrees(TreeEnsemble):
    """The log-odds of the second class are `bias`, plus `gain` times its mean lead in the leaves' shares."""

    kind = "boosted"

    gain: float
    bias: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.classes) != 2 or not np.isfinite(self.gain + self.bias):
            raise ValueError("boosted trees need two classes, a gain and a bias")

    def predict_proba(self, matrix: ArrayLike) -> NDArray[np.float64]:
        log_odds = self.bias + self.gain * np.diff(super().predict_proba(matrix))
        return np.asarray((1 + np.tanh(log_odds * (-0.5, 0.5))) / 2)

    @classmethod
    def from_sklearn(cls, estimator: Any, features: Sequence[str], **others: Any) -> Self:
        """The same predictions as a fitted HistGradientBoostingClassifier, which has no public export."""
        trees = [predictor.nodes for (predictor,) in estimator._predictors]
        nodes = np.concatenate(trees)
        place = np.concatenate([np.arange(len(tree)) for tree in trees])
        is_leaf = nodes["is_leaf"].astype(bool)
        steps = nodes["value"][is_leaf]
        largest = float(np.abs(steps).max()) or 1.0
        return cls(
            features=tuple(features),
            classes=tuple(map(str, estimator.classes_)),
            roots=np.flatnonzero(place == 0).astype(np.int32),
            feature=np.where(is_leaf, LEAF, nodes["feature_idx"]),
            threshold=np.where(is_leaf, 0.0, nodes["num_threshold"]),
            left=np.where(is_leaf, np.cumsum(is_leaf) - 1, nodes["left"] - place),
            right=np.where(is_leaf, 0, nodes["right"] - place),
            missing_left=nodes["missing_go_to_left"].astype(bool),
            weights=(1 + np.outer(steps / largest, (-1, 1))) / 2,
            gain=largest * len(trees),
            bias=float(estimator._baseline_prediction.item()),
            **others,
        )
