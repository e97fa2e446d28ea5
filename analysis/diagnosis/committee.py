"""Several small neural networks that vote. They predict with NumPy alone."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...collectors.records import Array
from ..models import Model

_FURTHEST = 4.0  # standard deviations; a network would run away with a wilder value
_BLOCK = 1024


def encoded(matrix: Array, centres: Array, scales: Array) -> Array:
    """The networks' inputs: each feature standardised, or 0; and then for each whether it is missing."""
    values = np.clip((matrix - centres) / scales, -_FURTHEST, _FURTHEST)
    missing = np.isnan(values)
    return np.hstack((np.where(missing, 0, values), missing), dtype=np.float32)


@dataclass(frozen=True, kw_only=True, eq=False)
class Committee(Model):
    """Each network has two hidden layers. A layer's array is (networks, inputs + 1, outputs), biases last."""

    kind = "committee"

    centres: NDArray[np.float32]
    scales: NDArray[np.float32]
    first: NDArray[np.float32]
    second: NDArray[np.float32]
    last: NDArray[np.float32]

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("centres", "scales", "first", "second", "last"):
            array = np.asarray(getattr(self, name)).astype(np.float32, casting="same_kind", copy=False)
            if not np.isfinite(array).all():
                raise ValueError("a weight is not a number")
            object.__setattr__(self, name, array)
        count, layers = len(self.features), (self.first, self.second, self.last)
        if self.centres.shape != (count,) or self.scales.shape != (count,) or not (self.scales > 0).all():
            raise ValueError("its scales do not fit its features")
        inputs = 2 * count
        for layer in layers:
            if layer.ndim != 3 or not layer.size or layer.shape[:2] != (len(self.first), inputs + 1):
                raise ValueError("its layers do not fit together")
            inputs = layer.shape[2]
        if inputs != len(self.classes):
            raise ValueError("its last layer does not fit its classes")

    def predict_proba(self, matrix: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(self.member_shares(matrix).mean(axis=0))

    def member_shares(self, matrix: ArrayLike) -> NDArray[np.float64]:
        """Each network's own class probabilities, as (networks, rows, classes)."""
        rows = np.asarray(matrix)
        if rows.ndim != 2 or rows.shape[1] != len(self.features):
            raise ValueError(f"expected rows of {len(self.features)} features, not the shape {rows.shape}")
        shares = np.empty((len(self.first), len(rows), len(self.classes)))
        for start in range(0, len(rows), _BLOCK):
            signals = encoded(rows[start : start + _BLOCK], self.centres, self.scales)
            for layer in (self.first, self.second):
                signals = np.maximum(signals @ layer[:, :-1] + layer[:, -1:], 0)
            scores = signals @ self.last[:, :-1] + self.last[:, -1:]
            shares[:, start : start + _BLOCK] = np.exp(scores - scores.max(axis=2, keepdims=True))
        return np.asarray(shares / shares.sum(axis=2, keepdims=True))
