"""Sets of plausible causes, from the imprecise Dirichlet model over the training rows behind a prediction."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core import Cause
from ..models import Model, TreeEnsemble

PRIOR_STRENGTH = 0.05
ODDS = 6.0
COMMITTEE_ODDS = 25.0
_UNCOUNTED = 1e6
"""A model that keeps no counts, such as a tree written by hand, is taken at its word."""


def undominated(counts: NDArray[np.float64], prior_strength: float, odds: float = 1.0) -> NDArray[np.bool_]:
    """For each row of class counts, the classes that the evidence cannot rule out.

    A class is ruled out if, under every prior, some other class is more than `odds` times as probable.
    The prior that is kindest to a class gives it all `prior_strength` hidden rows.
    """
    kept: NDArray[np.bool_] = odds * (counts + prior_strength) >= counts.max(axis=-1, keepdims=True)
    return kept


def plausible(
    model: Model, matrix: ArrayLike, prior_strength: float = PRIOR_STRENGTH, odds: float = ODDS
) -> NDArray[np.bool_]:
    """For each row of features, which of `model.classes` stay plausible. The most probable always does."""
    if member_shares := getattr(model, "member_shares", None):
        return undominated_by_all(member_shares(matrix))
    return undominated(model.predict_proba(matrix) * _support(model, matrix), prior_strength, odds)


def undominated_by_all(shares: NDArray[np.float64], odds: float = COMMITTEE_ODDS) -> NDArray[np.bool_]:
    """The same for a committee, whose members' (members, rows, classes) shares span the credal set.

    A class is ruled out if every member finds one and the same other class more than `odds` times as probable.
    """
    dominates = np.asarray(np.all(shares[..., :, None] > odds * shares[..., None, :], axis=0))
    return np.asarray(~dominates.any(axis=1))


def _support(model: Model, matrix: ArrayLike) -> NDArray[np.float64] | float:
    """The training rows behind each answer. The trees saw the same rows, so they are averaged, not added."""
    if isinstance(model, TreeEnsemble):
        sizes = model.weights.sum(axis=1)
        if sizes.max() > 1 + 1e-6:
            rows: NDArray[np.float64] = sizes[model.left[model.leaves(matrix)]].mean(axis=1, keepdims=True)
            return rows
    return _UNCOUNTED


def in_words(causes: Iterable[str]) -> str:
    """Such as `shared bottleneck or congestion avoidance`."""
    *others, last = (Cause(cause).words for cause in causes)
    return f"{', '.join(others)} or {last}" if others else last
