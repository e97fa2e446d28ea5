"""The model behind a diagnosis, and the test of whether a flow is like anything that it was trained on."""

import warnings
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Protocol, TypeVar, runtime_checkable

import numpy as np

from ...collectors.features import column_names
from ...collectors.records import Array, Record
from ...core import Cause, InputError
from ..models import Model, load_model

SHIPPED_MODEL = Path(__file__).with_name("model.npz")

_TAIL = 0.0005
_MARGIN = 0.1  # of a feature's range in training
_STRANGE_SHARE = 0.04  # of the features

AnyModel = TypeVar("AnyModel", bound=Model)


@runtime_checkable
class ReadsPackets(Protocol):
    """A model that judges a flow's packets themselves, and not their features."""

    def predict_stretches(self, packets: Array, record: Record, starts: Array, ends: Array) -> Array:
        """Class probabilities for each stretch of one flow; its times are in seconds."""


@cache
def shipped_model() -> Model:
    return load_model(SHIPPED_MODEL)


def model_for_diagnosis(given: Model | str | PathLike[str] | None) -> Model:
    """The shipped model, or else `given` once it is clear that it names causes from what a capture shows."""
    if given is None:
        return shipped_model()
    model, file = (given, None) if isinstance(given, Model) else (load_model(given), given)
    if others := [name for name in model.classes if name not in set(Cause)]:
        raise InputError(
            f"this model's classes are not causes of slow transfers: {', '.join(others[:5])}", file
        )
    if isinstance(model, ReadsPackets):
        return model
    if absent := [name for name in model.features if name not in column_names()]:
        raise InputError(
            f"this model reads columns that a capture does not give: {', '.join(absent[:5])}", file
        )
    return model


def with_ranges(model: AnyModel, matrix: Array) -> AnyModel:
    """`model` with each feature's range in its training rows, so that it can decline what lies outside."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a column may be all NaN
        ranges = np.nanquantile(matrix, (_TAIL, 1 - _TAIL), axis=0)
    return replace(model, extras=model.extras | {"ranges": ranges})


def unfamiliar(model: Model, matrix: Array) -> Array:
    """Which rows have several features well outside their training ranges. Trees would answer regardless."""
    ranges = model.extras.get("ranges")
    if ranges is None or ranges.shape != (2, matrix.shape[1]):
        return np.zeros(len(matrix), bool)
    low, high = ranges
    margin = _MARGIN * (high - low)
    outside = (matrix < low - margin) | (matrix > high + margin)
    return np.asarray(outside.sum(axis=1) > _STRANGE_SHARE * matrix.shape[1])
