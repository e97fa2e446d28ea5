"""Arrays that keep each open flow's state between its chunks."""

from typing import Any

import numpy as np

from ..records import Array


def opaque(records: Array) -> Array:
    """The records as plain bytes, which numpy copies many times faster than field by field."""
    return records.view(f"V{records.itemsize}")


def join(parts: list[Array], dtype: np.dtype[Any]) -> Array:
    if len(parts) == 1:
        return parts[0]
    return np.concatenate([opaque(part) for part in parts]).view(dtype) if parts else np.zeros(0, dtype)


def grow(array: Array, size: int, blank: bool = True) -> Array:
    """`array` with room for `size` rows. No view of it may be in use."""
    if size <= len(array):
        return array
    if not len(array):  # fresh pages cost nothing until they are used
        return (np.zeros if blank else np.empty)((size, *array.shape[1:]), array.dtype)
    array.resize((size + size // 8, *array.shape[1:]), refcheck=False)  # moves pages, and copies nothing
    return array


class Carried:
    """A record for each slot, all zero at a flow's start."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.records = np.zeros(0, dtype)

    def take(self, slots: Array) -> Array:
        self.records = grow(self.records, slots.max(initial=0) + 1)
        return self.records.take(slots)

    def put(self, slots: Array, records: Array, last: Array) -> None:
        kept = opaque(self.records)
        kept[slots[~last]] = opaque(records)[~last]
        kept[slots[last]] = np.zeros(1, kept.dtype)


class Shelf:
    """A queue for each flow, all in one array. For each chunk, the flow's queue moves to the free top."""

    def __init__(self, dtype: np.dtype[Any], name: str) -> None:
        self.entries = np.zeros(0, dtype)
        self.top = 0
        self._begin, self._stop = f"{name}_begin", f"{name}_stop"

    def reserve(self, owners: Array, slots: Array, added: int) -> int:
        """Make room for the queues of `slots` and `added` more entries. Returns how many that is."""
        lengths = owners[self._stop] - owners[self._begin]
        needed = int(lengths[slots].sum()) + added
        if self.top + needed > len(self.entries):
            stops = np.cumsum(lengths)
            self.top = int(lengths.sum())
            kept = self.entries.take(np.repeat(owners[self._stop] - stops, lengths) + np.arange(self.top))
            if 2 * self.top + needed > len(self.entries):
                self.entries = np.empty(3 * self.top + 2 * needed, kept.dtype)
            opaque(self.entries)[: self.top] = opaque(kept)
            owners[self._begin], owners[self._stop] = stops - lengths, stops
        return needed
