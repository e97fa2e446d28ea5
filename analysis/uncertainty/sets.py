"""How good answers are that may name several classes, and conformal prediction as their yardstick."""

import math

import numpy as np
from numpy.typing import NDArray


def score_sets(sets: NDArray[np.bool_], truth: NDArray[np.bool_]) -> dict[str, float | None]:
    """Both arrays are (rows, classes); `truth` marks each row's one true class."""
    sizes = sets.sum(axis=1)
    covered = sets[truth]
    single = sizes == 1
    discounted = covered / np.maximum(sizes, 1)
    return {
        "coverage": float(covered.mean()),
        "mean_size": float(sizes.mean()),
        "single_share": float(single.mean()),
        "single_accuracy": float(covered[single].mean()) if single.any() else None,
        "empty_share": float((sizes == 0).mean()),
        # A right pair is worth 0.65, somewhat more than a guess between the two.
        "u65": float((1.6 * discounted - 0.6 * discounted**2).mean()),
    }


def conformal_sets(
    probabilities: NDArray[np.float64], calibration: NDArray[np.float64], level: float
) -> NDArray[np.bool_]:
    """Split conformal prediction. `calibration` holds what other held-out rows gave their true class."""
    may_miss = math.floor((len(calibration) + 1) * (1 - level) + 1e-9)
    threshold = np.sort(calibration)[may_miss - 1] if may_miss else 0.0
    return probabilities >= threshold
