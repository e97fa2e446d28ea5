"""Histograms that merge exactly, from which the root picks thresholds near the quantiles.

A bucket is a float with its last bits dropped: as few as leave at most `limit` buckets in use. The merged
histogram is therefore that of the pooled rows, however they are dealt out and in whatever order hubs add up.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .impurity import Counts, Floats

# Eight decimal digits remain, which keeps the buckets' numbers short.
_LEAST_DROPPED = 24


class Sketch(NamedTuple):
    dropped: int
    buckets: Counts
    counts: Counts

    def packed(self) -> list[object]:
        return [self.dropped, np.diff(self.buckets, prepend=0).tolist(), self.counts.tolist()]

    @classmethod
    def unpack(cls, dropped: int, steps: list[int], counts: list[int]) -> "Sketch":
        return cls(dropped, np.cumsum(steps, dtype=np.int64), np.array(counts, dtype=np.int64))


def sketch_of(values: Floats, limit: int) -> Sketch:
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    buckets = np.sign(distinct).astype(np.int64) * np.abs(distinct).view(np.int64)
    return _shrunk(Sketch(_LEAST_DROPPED, _drop(buckets, _LEAST_DROPPED), counts), limit)


def merge(sketches: Sequence[Sketch], limit: int) -> Sketch:
    dropped = max(sketch.dropped for sketch in sketches)
    buckets = np.concatenate([_drop(sketch.buckets, dropped - sketch.dropped) for sketch in sketches])
    counts = np.concatenate([sketch.counts for sketch in sketches])
    order = np.argsort(buckets)
    return _shrunk(Sketch(dropped, buckets[order], counts[order]), limit)


def _drop(buckets: Counts, bits: int) -> Counts:
    return np.asarray(np.sign(buckets) * (np.abs(buckets) >> bits))


def _shrunk(sketch: Sketch, limit: int) -> Sketch:
    dropped, buckets, counts = sketch
    while len(buckets):
        firsts = np.flatnonzero(np.diff(buckets, prepend=buckets[0] - 1))
        buckets, counts = buckets[firsts], np.add.reduceat(counts, firsts)
        if len(buckets) <= limit:
            break
        dropped, buckets = dropped + 1, _drop(buckets, 1)
    return Sketch(dropped, buckets, counts)


def quantile_cuts(sketch: Sketch, bins: int) -> tuple[float, ...]:
    magnitudes = (np.abs(sketch.buckets) << sketch.dropped) + (1 << (sketch.dropped - 1))
    centres = np.sign(sketch.buckets) * magnitudes.view(np.float64)
    if len(centres) <= bins:
        return cuts_between(centres.tolist())
    # Each bin takes its share of the rows that are left, so that a very common value uses up only one.
    running, cuts, done = np.cumsum(sketch.counts), list[float](), 0
    for left in range(bins, 1, -1):
        last = int(np.searchsorted(running, done + (running[-1] - done) / left))
        if sketch.counts[last] * left > 2 * (running[-1] - done) and last and running[last - 1] > done:
            last -= 1
        if last + 1 == len(centres):
            break
        cuts.extend(cuts_between(centres[last : last + 2].tolist()))
        done = running[last]
    return tuple(cuts)


def cuts_between(values: Sequence[float]) -> tuple[float, ...]:
    """A threshold of few digits near the middle of each gap."""
    cuts = []
    for low, high in pairwise(values):
        middle, leeway = low / 2 + high / 2, high / 4 - low / 4
        rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
        near = (cut for cut in rounded if low <= cut < high and math.fabs(cut - middle) <= leeway)
        cuts.append(next(near, low))
    return tuple(cuts)
