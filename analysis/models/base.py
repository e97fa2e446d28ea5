"""What every kind of model offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core import InputError


@dataclass(frozen=True, kw_only=True, eq=False)
class Model(ABC):
    """A classifier of rows. A subclass's fields, each an array or a JSON value, are stored with these."""

    kind: ClassVar[str]

    features: tuple[str, ...]
    """The dataset's columns that the model reads, in the order of its matrix."""
    classes: tuple[str, ...]
    categories: dict[str, list[str]] = field(default_factory=dict)
    """The values of each feature that is text. The matrix holds a value's place in its list."""
    metadata: dict[str, Any] = field(default_factory=dict)
    extras: dict[str, NDArray[Any]] = field(default_factory=dict)
    """Named arrays that travel with the model, such as the ranges of its training data."""

    def __post_init__(self) -> None:
        """Raise ValueError unless the fields make a usable model; they may come from a damaged file."""
        for name in ("features", "classes"):
            names = getattr(self, name)
            if isinstance(names, str) or not all(isinstance(item, str) for item in names):
                raise ValueError(f"the {name} are not a list of names")
            if len(set(names)) != len(names):
                raise ValueError(f"one of the {name} is listed twice")
            object.__setattr__(self, name, tuple(map(str, names)))
        if not self.classes:
            raise ValueError("it has no classes")
        if not isinstance(self.metadata, dict) or not isinstance(self.categories, dict):
            raise ValueError("its description is incomplete")

    @abstractmethod
    def predict_proba(self, matrix: ArrayLike) -> NDArray[np.float64]:
        """One row of class probabilities for each row of features, in which NaN means not measured."""

    def predict(self, matrix: ArrayLike) -> NDArray[np.str_]:
        return np.asarray(np.array(self.classes)[self.predict_proba(matrix).argmax(axis=1)])


def feature_matrix(model: Model, columns: Any) -> NDArray[np.float64]:
    """The matrix that `model` reads, from a DataFrame or a dict of columns."""
    if absent := [name for name in model.features if name not in columns]:
        raise InputError(f"the model needs columns that the data lacks: {', '.join(absent)}")
    matrix = []
    for name in model.features:
        values = columns[name]
        if name in model.categories:
            codes = {value: code for code, value in enumerate(model.categories[name])}
            # A text that training never saw is not missing: it fails every test for a category.
            values = [
                codes.get(value, -1 if isinstance(value, str) and value else np.nan) for value in values
            ]
        matrix.append(np.asarray(values, dtype=np.float64))
    return np.column_stack(matrix)
