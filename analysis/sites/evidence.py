"""What the root knows about one tree node, and what follows from it."""

from dataclasses import dataclass

import numpy as np

from .bins import Bins
from .impurity import Counts, Criterion, Floats, impurity
from .wire import BOUND_STEPS, Bounds, Mask

TOLERANCE = 1e-10
"""Gains that differ by less are equal, so that rounding never decides between two splits."""


@dataclass
class Memory:
    """What stays true of a node when rows are added: impurity only grows, and counts add up."""

    split: int | None
    least: Floats
    known: Mask
    table: Counts
    """The tables of the known attributes."""


@dataclass
class Evidence:
    node: int
    counts: Counts
    bins: Bins
    criterion: Criterion
    min_gain: float
    listed: int = 0
    """How many attributes the last bounds were allowed to name."""
    bounds_help: bool = True
    fetches: int = 0

    def __post_init__(self) -> None:
        attributes = len(self.bins.attributes)
        self.least = np.zeros(attributes)
        """For each attribute, the impurity that its best split leaves at least; exactly, if it is known."""
        self.known = np.zeros(attributes, dtype=bool)
        self.stale = np.zeros(attributes, dtype=bool)
        """The attributes whose tables lack only the rows that were added since the last tree."""
        self.table = np.zeros((self.bins.sizes.sum(), len(self.counts)), dtype=np.int64)
        self._after = np.full(len(self.bins.owner), np.inf)
        self.rows = int(self.counts.sum())
        self.before = float(impurity(self.counts, self.criterion))

    def recall(self, memory: Memory) -> None:
        self.least, self.stale = memory.least.copy(), memory.known.copy()
        self.table[self.bins.rows_of(memory.known)] = memory.table

    def old_bounds_suffice(self) -> bool:
        """A guess: whether no further attribute comes into question, if new rows are like the old."""
        to_beat = self.before - self.min_gain * self.rows
        if self.stale.any():
            old_rows = self.table.sum() / self.stale.sum()
            to_beat = min(to_beat, self.least[self.stale].min() * self.rows / old_rows)
        return not (self.least[self.bins.usable & ~self.stale] <= to_beat).any()

    def memory(self) -> Memory:
        return Memory(self.best_split(), self.least, self.known, self.table[self.bins.rows_of(self.known)])

    def cells(self, attributes: Mask) -> int:
        return int(self.bins.sizes[attributes].sum() * np.count_nonzero(self.counts))

    def tighten(self, bounds: Bounds, new_rows_only: bool) -> None:
        steps = np.full(len(self.least), bounds.floor)
        steps[bounds.attributes] -= bounds.leads
        least = steps / BOUND_STEPS + (self.least if new_rows_only else 0)
        self.least = np.maximum(self.least, least)
        # Sites that each hold one class have no impurity to report, however many attributes they name.
        self.bounds_help = new_rows_only or bounds.floor > 0

    def learn(self, attributes: Mask, table: Counts) -> None:
        """Take in the complete tables of `attributes`."""
        self.table[self.bins.rows_of(attributes)] = table
        self.known |= attributes
        self.stale &= ~attributes
        splits = np.flatnonzero(attributes[self.bins.owner])
        self._after[splits] = self.bins.impurities(self.table, self.counts, splits, self.criterion)
        self.least[attributes] = np.inf
        np.minimum.at(self.least, self.bins.owner[splits], self._after[splits])

    def undecided(self) -> Mask:
        """The attributes that might still gain enough, and as much as the best known one."""
        to_beat = min(self._after.min(), self.before - self.min_gain * self.rows)
        return self.bins.usable & ~self.known & (self.least <= to_beat + 3 * TOLERANCE * self.rows)

    def best_split(self) -> int | None:
        """The split to make, or None for a leaf. It is final once nothing is undecided."""
        gains = (self.before - self._after) / self.rows
        if gains.max() < max(self.min_gain - TOLERANCE, 2 * TOLERANCE):
            return None
        return int(np.argmax(gains >= gains.max() - TOLERANCE))
