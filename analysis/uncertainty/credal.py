"""Sets of plausible causes, from the imprecise Dirichlet model over the training rows behind a prediction."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ...core import Cause

PRIOR_STRENGTH = 0.25
ODDS = 6.0


def undominated(counts: NDArray[np.float64], prior_strength: float, odds: float = 1.0) -> NDArray[np.bool_]:
    """For each row of class counts, the classes that the evidence cannot rule out.

    A class is ruled out if, under every prior, some other class is more than `odds` times as probable.
    The prior that is kindest to a class gives it all `prior_strength` hidden rows.
    """
    kept: NDArray[np.bool_] = odds * (counts + prior_strength) >= counts.max(axis=-1, keepdims=True)
    return kept


def forest_support(leaf_sizes: NDArray[np.floating]) -> NDArray[np.float64]:
    """The training rows behind each prediction, from the sizes of its leaves (rows, trees).

    The trees saw the same rows, so their evidence is averaged and not added up.
    """
    return np.asarray(leaf_sizes.mean(axis=-1), dtype=np.float64)


def plausible(
    shares: NDArray[np.floating],
    support: NDArray[np.floating],
    prior_strength: float = PRIOR_STRENGTH,
    odds: float = ODDS,
) -> NDArray[np.bool_]:
    """Which classes stay plausible, given a model's class probabilities and the rows behind them."""
    return undominated(np.asarray(shares * support[..., None], dtype=np.float64), prior_strength, odds)


def in_words(causes: Iterable[str]) -> str:
    """Such as `shared bottleneck or congestion avoidance`."""
    *others, last = (Cause(cause).words for cause in causes)
    return f"{', '.join(others)} or {last}" if others else last
