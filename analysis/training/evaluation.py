"""Fitting, testing on runs that the fit has not seen, and the figures that describe the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import t as student
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import confusion_matrix, f1_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import has_fit_parameter

from ..classifiers import Settings, recipe
from ..models import Model, TreeEnsemble
from .examples import Examples

# On fewer rows, threads spend longer waiting for each other than they save.
_ROWS_FOR_THREADS = 3000


@dataclass(frozen=True)
class Fitted:
    features: tuple[str, ...]
    model: Model | None
    """The stored form, if the estimator has one. It makes the predictions, so the figures are its own."""
    estimator: Any
    """None for scikit-learn's forests, which take several times the memory of their stored form."""

    def probabilities(self, examples: Examples, classes: Sequence[str]) -> NDArray[np.float64]:
        """A column for each of `classes`, with zeros for any that the training rows lacked."""
        known = list(self.model.classes if self.model else self.estimator.classes_)
        shares = (self.model or self.estimator).predict_proba(examples.matrix(self.features))
        return np.column_stack(
            [shares[:, known.index(name)] if name in known else np.zeros(len(shares)) for name in classes]
        )

    def predict(self, examples: Examples) -> NDArray[np.str_]:
        return np.asarray((self.model or self.estimator).predict(examples.matrix(self.features)), dtype=str)


def fit(name: str, examples: Examples, features: Sequence[str], settings: Settings) -> Fitted:
    estimator = recipe(name).build(
        settings if len(examples) >= _ROWS_FOR_THREADS else replace(settings, jobs=1)
    )
    options = {"groups": examples.runs} if has_fit_parameter(estimator, "groups") else {}
    estimator.fit(examples.matrix(features), examples.labels, **options)
    if isinstance(estimator, DecisionTreeClassifier | RandomForestClassifier | ExtraTreesClassifier):
        return Fitted(tuple(features), TreeEnsemble.from_sklearn(estimator, features), None)
    return Fitted(
        tuple(features), estimator.to_model(features) if hasattr(estimator, "to_model") else None, estimator
    )


@dataclass(frozen=True)
class Evaluation:
    """Each row's answer from the fold that did not train on its run."""

    examples: Examples
    features: tuple[str, ...]
    fits: list[Fitted]
    predicted: NDArray[np.str_]

    @property
    def models(self) -> list[Any]:
        """One for each of `examples.splits()`."""
        return [fitted.model for fitted in self.fits]

    @cached_property
    def probabilities(self) -> NDArray[np.float64]:
        """A column for each of `examples.classes`."""
        classes = self.examples.classes
        shares = np.empty((len(self.examples), len(classes)))
        for fitted, (_, test) in zip(self.fits, self.examples.splits(), strict=True):
            shares[test] = fitted.probabilities(self.examples.subset(test), classes)
        return shares


def cross_validate(name: str, examples: Examples, features: Sequence[str], settings: Settings) -> Evaluation:
    fits, predicted = [], np.empty(len(examples), object)
    for train, test in examples.splits():
        fits.append(fit(name, examples.subset(train), features, settings))
        predicted[test] = fits[-1].predict(examples.subset(test))
    return Evaluation(examples, tuple(features), fits, predicted.astype(str))


def majority(examples: Examples) -> NDArray[np.str_]:
    """The baseline's answers: in each fold, the commonest label of the training rows."""
    predicted = examples.labels.copy()
    for train, test in examples.splits():
        labels, counts = np.unique(examples.labels[train], return_counts=True)
        predicted[test] = labels[counts.argmax()]
    return predicted


def interval(hits: NDArray[np.bool_], runs: NDArray[np.intp]) -> list[float]:
    """A 95% interval for the share of hits, given that the rows of one run tend to fail together.

    It is Wilson's, on the number of independent rows that would give the variance seen between runs.
    Where that variance says nothing, as with no error at all, each run counts once.
    """
    codes = np.unique(runs, return_inverse=True)[1]
    sizes, share = np.bincount(codes), float(hits.mean())
    if len(sizes) < 2:
        return [0.0, 1.0]
    variance = (
        np.sum((np.bincount(codes, hits) - share * sizes) ** 2)
        / len(hits) ** 2
        * len(sizes)
        / (len(sizes) - 1)
    )
    count = min(len(hits), share * (1 - share) / variance) if variance > 1e-18 else len(sizes)
    weight = student.ppf(0.975, len(sizes) - 1) ** 2 / count
    half = np.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return [float(np.clip((share + weight / 2 + side * half) / (1 + weight), 0, 1)) for side in (-1, 1)]


def measure(examples: Examples, predicted: NDArray[np.str_]) -> dict[str, Any]:
    hits = predicted == examples.labels
    macro_f1 = f1_score(
        examples.labels, predicted, labels=list(examples.classes), average="macro", zero_division=0
    )
    return {
        "accuracy": float(hits.mean()),
        "interval": interval(hits, examples.runs),
        "macro_f1": float(macro_f1),
        "rows": len(hits),
    }


def confusion(examples: Examples, predicted: NDArray[np.str_]) -> dict[str, dict[str, int]]:
    """Counts by label and then by answer. A handcrafted tree may give an answer that is no row's label."""
    answers = [*examples.classes, *sorted(set(predicted.tolist()) - set(examples.classes))]
    counts = confusion_matrix(examples.labels, predicted, labels=answers).tolist()
    return {
        label: dict(zip(answers, row, strict=True))
        for label, row in zip(examples.classes, counts, strict=False)
    }
