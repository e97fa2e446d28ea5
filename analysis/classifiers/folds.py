"""Cross-validation folds that never part the rows of one run."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def deal_folds(labels: ArrayLike, runs: ArrayLike, count: int, seed: int | None) -> NDArray[np.int64]:
    """Each row's fold. Runs are sorted by their commonest label and dealt out like cards.

    scikit-learn's StratifiedGroupKFold has the same aim, but takes seconds on thousands of runs.
    """
    label_codes = np.unique(labels, return_inverse=True)[1]
    run_codes = np.unique(runs, return_inverse=True)[1]
    tally = np.zeros((run_codes.max() + 1, label_codes.max() + 1), np.int32)
    np.add.at(tally, (run_codes, label_codes), 1)
    order = np.lexsort((np.random.default_rng(seed).random(len(tally)), tally.argmax(axis=1)))
    return np.asarray(order.argsort() % count)[run_codes]
