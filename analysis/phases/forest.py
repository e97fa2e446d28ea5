"""The two measures of confidence that the paper takes from inside a forest."""

import numpy as np
from numpy.typing import NDArray

from ...core.compiled import kernel
from ..models import TreeEnsemble
from ..models.trees import LEAF
from .changes import Floats


class Jury:
    """A forest that gives its votes, and a row's proximity to the training rows of the class that wins.

    Two rows' proximity is the share of trees in which they end in the same leaf. The mean over a class is
    divided by the mean among that class's own rows, so that 1 is "as near as they are to each other".
    """

    def __init__(self, forest: TreeEnsemble) -> None:
        self.forest = forest
        uses = np.bincount(forest.left[forest.feature == LEAF], minlength=len(forest.weights))
        # With n rows of a class in each leaf, a row of that class meets sum(n^2) / sum(n) of them.
        self._usual_company = (uses @ forest.weights**2) / np.maximum(uses @ forest.weights, 1e-300)

    def __call__(self, matrix: Floats) -> tuple[Floats, Floats]:
        votes, company = np.zeros((2, len(matrix), len(self.forest.classes)))
        _tally(self.forest.leaves(matrix), self.forest.left, self.forest.weights, votes, company)
        winners = votes.argmax(axis=1)
        return votes, np.minimum(company[np.arange(len(votes)), winners] / self._usual_company[winners], 1)


@kernel
def _tally(
    leaves: NDArray[np.int32], rows: NDArray[np.int32], counts: Floats, votes: Floats, company: Floats
) -> None:
    """For each class, the mean over the trees of its share and of its count in the leaf."""
    trees = leaves.shape[1]
    for item in range(len(leaves)):
        for tree in range(trees):
            row = rows[leaves[item, tree]]
            total = 0.0
            for kind in range(counts.shape[1]):
                total += counts[row, kind]
            for kind in range(counts.shape[1]):
                if counts[row, kind] > 0:
                    votes[item, kind] += counts[row, kind] / (total * trees)
                    company[item, kind] += counts[row, kind] / trees
