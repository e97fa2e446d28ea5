"""The part of scikit-learn's contract that our single-tree estimators share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..models import TreeEnsemble


class TreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """An estimator whose `fit` sets `classes_` and `model_`, so that what is evaluated is what is stored."""

    classes_: NDArray[Any]
    model_: TreeEnsemble

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _training_data(self, X: Any, y: Any) -> tuple[NDArray[np.float64], NDArray[Any]]:
        matrix, labels = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        check_classification_targets(labels)
        return matrix, labels

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        matrix = validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite="allow-nan")
        return self.model_.predict_proba(matrix)

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def to_model(self, features: Sequence[str]) -> TreeEnsemble:
        check_is_fitted(self)
        return replace(self.model_, features=tuple(features))
