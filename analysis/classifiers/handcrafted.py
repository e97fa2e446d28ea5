"""The baseline: a tree whose shape and thresholds come from knowing TCP, not from data."""

from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...core import SCORES
from .base import TreeClassifier
from .recipe import Recipe
from .rules import Rule, read_tree


class HandcraftedTree(TreeClassifier):
    """Follows `tree`, a YAML file or a Rule; the default is the shipped reconstruction of the paper's.

    X is a DataFrame with the scores that the tree tests, or an array of the five in the order of SCORES.
    """

    def __init__(self, tree: Rule | str | PathLike[str] | None = None) -> None:
        self.tree = tree

    def fit(self, X: Any, y: Any) -> Self:
        matrix, labels = self._training_data(X, y)
        labels = labels.astype(str)
        features = list(getattr(self, "feature_names_in_", SCORES))
        tree = read_tree(self.tree, np.unique(labels).tolist())
        if len(features) != matrix.shape[1] or any(test.score not in features for test in tree.tests()):
            raise ValueError(f"X must hold the scores {', '.join(SCORES)}")
        self.tree_ = self._tuned(tree, dict(zip(features, matrix.T, strict=True)), labels)
        self.classes_ = np.union1d(labels, list(tree.causes()))
        self.model_ = self.tree_.to_model(features, self.classes_.tolist())
        return self

    def _tuned(self, tree: Rule, scores: dict[str, NDArray[np.float64]], labels: NDArray[np.str_]) -> Rule:
        return tree


RECIPE = Recipe("Handcrafted tree", lambda settings: HandcraftedTree(settings.tree), paper_accuracy=0.73)
