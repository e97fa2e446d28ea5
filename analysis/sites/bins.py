"""The bins that all sites share, and the two-way splits that they allow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .impurity import Counts, Criterion, Floats, impurity

MAX_BINS = 255
"""With the bin for missing values, a row's bin still fits into a byte."""


class Test(NamedTuple):
    """What sends a row to the left: a number up to `value`, or a text equal to it."""

    value: float | str
    missing_left: bool


@dataclass(frozen=True)
class Attribute:
    cuts: tuple[float, ...] = ()
    """A numeric attribute's thresholds."""
    categories: tuple[str, ...] = ()
    missing: bool = False
    """Whether a last bin holds the missing values."""

    @property
    def bins(self) -> int:
        """An attribute that allows no split has no bins, and so no table."""
        count = (len(self.categories) or len(self.cuts) + 1) + self.missing
        return count if count > 1 else 0

    def splits(self) -> list[tuple[int, int, bool]]:
        """For each split, the range of bins that goes left, and whether the missing values join them."""
        if not self.bins:
            return []
        if self.categories:
            ranges = [(index, index + 1) for index in range(len(self.categories))]
        else:
            ranges = [(0, index + 1) for index in range(len(self.cuts) + self.missing)]
        sides = (False, True) if self.missing else (False,)
        return [(first, stop, left) for first, stop in ranges for left in sides]

    def test(self, split: int) -> Test:
        first, stop, missing_left = self.splits()[split]
        value = self.categories[first] if self.categories else (*self.cuts, np.inf)[stop - 1]
        return Test(value, missing_left)


class Bins:
    """All attributes' bins, end to end. A table has one row for each bin, and one column for each class."""

    def __init__(self, classes: Sequence[str], attributes: Sequence[Attribute]) -> None:
        self.classes, self.attributes = tuple(classes), tuple(attributes)
        self.sizes = np.array([attribute.bins for attribute in attributes], dtype=np.int64)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.usable = self.sizes > 0
        splits = {attribute: attribute.splits() for attribute in set(attributes)}
        listed = np.array([split for each in attributes for split in splits[each]], dtype=np.int64).reshape(
            -1, 3
        )
        self.owner = np.repeat(np.arange(len(attributes)), [len(splits[each]) for each in attributes])
        """The attribute of each split. Splits are numbered in one series; a tie goes to the first."""
        self._first, self._stop = listed[:, :2].T + self.starts[self.owner]
        self._missing_left = listed[:, 2]
        self._last = (self.starts + self.sizes - 1)[self.owner]

    def rows_of(self, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which rows of a table belong to the chosen attributes."""
        return np.repeat(chosen, self.sizes)

    def left_counts(self, table: Counts, splits: Counts) -> Counts:
        running = np.vstack([np.zeros_like(table[:1]), np.cumsum(table, axis=0)])
        missing = table[self._last[splits]] * self._missing_left[splits, None]
        return np.asarray(running[self._stop[splits]] - running[self._first[splits]] + missing)

    def impurities(self, table: Counts, counts: Counts, splits: Counts, criterion: Criterion) -> Floats:
        """What each split leaves of the impurity of rows with the class `counts`."""
        left = self.left_counts(table, splits)
        return impurity(left, criterion) + impurity(counts - left, criterion)

    def bins_going_left(self, split: int) -> NDArray[np.bool_]:
        attribute = self.owner[split]
        left = np.zeros(self.sizes[attribute], dtype=bool)
        left[self._first[split] - self.starts[attribute] : self._stop[split] - self.starts[attribute]] = True
        left[-1] |= bool(self._missing_left[split])
        return left

    def test(self, split: int) -> Test:
        attribute = int(self.owner[split])
        return self.attributes[attribute].test(split - int(np.searchsorted(self.owner, attribute)))
