"""Zaffalon's naive credal classifier: naive Bayes under all Dirichlet priors of one strength."""

import numpy as np
from numpy.typing import NDArray

BINS = 4
"""An empty bin keeps its class from ruling out any other, so the bins are few."""
_STEPS = 64


def dominance(
    sizes: NDArray[np.float64], matches: NDArray[np.float64], prior_strength: float
) -> NDArray[np.float64]:
    """The least odds, over all priors, of class a against class b: an array (rows, a, b).

    `sizes` counts each class's training rows. `matches` (rows, classes, features) counts those of them that
    share a feature's bin with the row to classify.
    """
    features = matches.shape[-1]
    with np.errstate(divide="ignore"):
        in_favour = np.log(matches).sum(axis=-1)[:, :, None]
        least = np.full((len(matches), len(sizes), len(sizes)), np.inf)
        # The prior gives b `hidden` rows that match in every feature, and a the rest, which match in none.
        for hidden in np.linspace(0, prior_strength, _STEPS + 1).clip(1e-9):
            prior = (features - 1) * np.log((sizes + hidden) / (sizes + prior_strength - hidden)[:, None])
            against = np.log(matches + hidden).sum(axis=-1)[:, None, :]
            least = np.minimum(least, prior + in_favour - against)
    return np.asarray(np.exp(least))


def naive_credal_sets(
    training: NDArray[np.float64],
    members: NDArray[np.bool_],
    rows: NDArray[np.float64],
    prior_strength: float,
) -> NDArray[np.bool_]:
    """The undominated classes of `rows`. `members` (training rows, classes) marks the known ones."""
    matches = []
    for known, asked in zip(training.T, rows.T, strict=True):
        measured = known[np.isfinite(known)]
        edges = np.quantile(measured, np.arange(1, BINS) / BINS) if measured.size else measured
        edges = np.append(edges, np.inf)  # NaN sorts behind infinity, into a bin of its own
        counts = np.eye(BINS + 1)[np.searchsorted(edges, known)].T @ members
        matches.append(counts[np.searchsorted(edges, asked)])
    sizes = members.sum(axis=0).astype(np.float64)
    # A class with no training row cannot be an answer, and its odds are undefined.
    seen = sizes > 0
    odds = dominance(sizes[seen], np.stack(matches, axis=-1)[:, seen], prior_strength)
    sets = np.zeros((len(rows), len(sizes)), dtype=bool)
    sets[:, seen] = (odds <= 1).all(axis=1)
    return sets
