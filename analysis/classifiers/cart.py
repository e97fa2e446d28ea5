"""One learned tree (CART), whose depth is chosen by cross-validation inside the training data."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.parallel import Parallel, delayed

from ..models import TreeEnsemble
from .base import TreeClassifier
from .folds import deal_folds
from .recipe import Recipe


class DepthSearchedTree(TreeClassifier):
    """Takes the depth up to `max_depth` that does best in `folds` inner folds, and the least of equals.

    After `fit`, `depth_` is that depth, and `training_curve_` and `validation_curve_` are the accuracies
    at depth 1, 2 and so on. Give `fit` each row's run as `groups`, or related rows flatter deep trees.
    """

    def __init__(
        self,
        max_depth: int = 20,
        *,
        folds: int = 4,
        random_state: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.folds = folds
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        matrix, labels = self._training_data(X, y)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        runs = np.arange(len(codes)) if groups is None else groups
        folds = deal_folds(codes, runs, self.folds, self.random_state)
        held_out = [folds == fold for fold in range(folds.max() + 1)]
        self.depth_ = self.max_depth
        if len(held_out) > 1:
            curves = Parallel(self.n_jobs, prefer="threads")(
                delayed(self._hits_by_depth)(matrix, codes, test) for test in held_out
            )
            training, validation = np.sum(curves, axis=0) / len(codes)
            self.training_curve_, self.validation_curve_ = training / (len(held_out) - 1), validation
            self.depth_ = int(validation.argmax()) + 1
        tree = self._tree(self.depth_).fit(matrix, labels)
        self.model_ = TreeEnsemble.from_sklearn(tree, [f"x{index}" for index in range(matrix.shape[1])])
        return self

    def _tree(self, depth: int) -> Any:
        return DecisionTreeClassifier(criterion="entropy", max_depth=depth, random_state=self.random_state)

    def _hits_by_depth(
        self, matrix: NDArray[np.float64], codes: NDArray[np.intp], test: NDArray[np.bool_]
    ) -> Any:
        """CART is greedy, so a shallow tree is the top of a deep one, and one fit serves all depths."""
        tree = self._tree(self.max_depth).fit(matrix[~test], codes[~test])
        answers = tree.classes_[tree.tree_.value[:, 0].argmax(axis=1)]
        paths = tree.decision_path(matrix)
        steps = np.minimum(
            paths.indptr[:-1, None] + np.arange(1, self.max_depth + 1), paths.indptr[1:, None] - 1
        )
        hits = answers[paths.indices[steps]] == codes[:, None]
        return hits[~test].sum(axis=0), hits[test].sum(axis=0)


RECIPE = Recipe(
    "CART",
    lambda settings: DepthSearchedTree(random_state=settings.seed, n_jobs=settings.jobs),
    paper_accuracy=0.92,
)
