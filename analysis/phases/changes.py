"""Wild binary segmentation (Fryzlewicz 2014), and the complexity measure that is built on it."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.compiled import helper, kernel

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

# A change counts toward a trace's complexity if it moves a channel's level by this share of its spread.
SPREADS: dict[str, tuple[float, Callable[[Floats], Floats]]] = {
    "deviation": (0.5, lambda series: series.std(axis=0)),
    "range": (0.125, lambda series: np.ptp(series, axis=0)),
    "interquartile": (0.375, lambda series: np.ptp(np.quantile(series, (0.25, 0.75), axis=0), axis=0)),
    "absolute": (0.625, lambda series: np.abs(series - series.mean(axis=0)).mean(axis=0)),
}

# An interval, and the place in it where the squared contrast is largest.
_INTERVAL = np.dtype([("start", "i8"), ("split", "i8"), ("stop", "i8"), ("contrast", "f8")])


class Changes(NamedTuple):
    """Change points, the strongest first. Each position is the first sample after its change."""

    positions: Indices
    jumps: Floats
    """How far each channel's mean moves there, in the channel's own unit."""


def filled(series: Floats) -> Floats:
    """`series` as (samples, channels), with straight lines across its missing values."""
    series = np.array(series, dtype=np.float64, order="C").reshape(len(series), -1)
    known = np.isfinite(series)
    for channel in np.flatnonzero(~known.all(axis=0)):
        places = np.flatnonzero(known[:, channel])
        everywhere = np.arange(len(series))
        series[:, channel] = np.interp(everywhere, places, series[places, channel]) if len(places) else 0
    return series


def noise(series: Floats) -> Floats:
    """Each channel's standard deviation around its current level, judged from its steps."""
    steps = np.abs(np.diff(series, axis=0))
    typical = np.median(steps, axis=0) / (0.6745 * math.sqrt(2))
    # A channel that mostly stands still has a median step of 0. In normal noise this floor is a tenth lower.
    floored = np.maximum(typical, 0.8 * steps.mean(axis=0))
    return np.where(floored > 0, floored, 1.0)


def threshold(samples: int, channels: int = 1) -> float:
    """The contrast that unit noise rarely reaches: 1.3 sqrt(2 ln n), and more for further channels."""
    log, further = math.log(samples), channels - 1
    return math.sqrt(1.3**2 * 2 * log + further + 2 * math.sqrt(further * log))


def wild_changes(series: Floats, shortest: int = 1, scale: Floats | None = None) -> Changes:
    """All changes of level that stand out from noise of size `scale`, at least `shortest` samples apart."""
    samples, channels = series.shape
    if samples < 2 * shortest:
        return Changes(np.empty(0, np.int64), np.empty((0, channels)))
    scale = noise(series) if scale is None else scale
    sums = np.zeros((samples + 1, channels))
    np.cumsum((series - series[0]) / scale, axis=0, out=sums[1:])
    floor = threshold(samples, channels) ** 2
    found = np.zeros(samples + 1, _INTERVAL)
    found = found[: _segment(sums, _draw_intervals(samples, shortest), shortest, floor, found)]
    found = found[np.argsort(-found["contrast"], kind="stable")]
    start, split, stop = found["start"], found["split"].copy(), found["stop"]
    before = (sums[split] - sums[start]) / (split - start)[:, None]
    after = (sums[stop] - sums[split]) / (stop - split)[:, None]
    return Changes(split, np.abs(after - before) * scale)


def complexity(series: Floats, changes: Changes, spread: str = "deviation") -> float:
    """log(change points) / log(length): 0 for at most one change, and near 1 for a change at every sample."""
    share, measure = SPREADS[spread]
    count = int((changes.jumps > share * measure(series)).any(axis=1).sum())
    return math.log(count) / math.log(len(series)) if count else 0.0


def in_windows(series: Floats, window: int, shortest: int, search: Callable[[Floats], Indices]) -> Indices:
    """The ends of `series`, and between them what `search` finds in overlapping pieces, in linear time."""
    bounds = np.linspace(0, len(series), -(-len(series) // window) + 1).astype(np.int64)
    margin = window // 8
    nodes = [0]
    for first, last in pairwise(bounds):
        offset = max(first - margin, 0)
        found = np.sort(search(series[offset : last + margin])) + offset
        nodes += found[(found >= max(first, nodes[-1] + shortest)) & (found < last)].tolist()
    return np.array([*nodes, len(series)])


def level_bounds(series: Floats, shortest: int = 5) -> Indices:
    """The ends of `series`, and between them only its plain changes of level, for use with no classifier."""
    series = filled(series)
    if len(series) < 2 * shortest:
        return np.array([0, len(series)])
    # Drift and ripple pass for many small changes, unless the noise is taken to be at least this large.
    scale = np.maximum(noise(series), 0.5 * series.std(axis=0))
    window = max(5000, 40 * shortest)
    return in_windows(series, window, shortest, lambda piece: wild_changes(piece, shortest, scale).positions)


def _draw_intervals(samples: int, shortest: int) -> NDArray[Any]:
    # Lengths are uniform in their logarithm, which gives short phases their due and costs less.
    draws = np.random.default_rng(samples).random((2, max(200, samples // 2)))
    lengths = np.round(2 * shortest * (samples / (2 * shortest)) ** draws[0]).astype(np.int64)
    drawn = np.zeros(len(lengths), _INTERVAL)
    drawn["start"] = draws[1] * (samples - lengths + 1)
    drawn["stop"] = drawn["start"] + lengths
    return drawn


@helper
def _best_split(sums: Floats, start: int, stop: int, shortest: int) -> tuple[int, float]:
    """Where the squared CUSUM contrast, added over the channels, is largest."""
    place, best, length = start, 0.0, stop - start
    for split in range(start + shortest, stop - shortest + 1):
        left = split - start
        contrast = 0.0
        for channel in range(sums.shape[1]):
            expected = (sums[stop, channel] - sums[start, channel]) * left / length
            contrast += (sums[split, channel] - sums[start, channel] - expected) ** 2
        contrast *= length / (left * (length - left))
        if contrast > best:
            place, best = split, contrast
    return place, best


@kernel
def _segment(sums: Floats, drawn: NDArray[Any], shortest: int, floor: float, found: NDArray[Any]) -> int:
    """Fill `found` with each change and the interval that shows it best, and return their number."""
    for interval in drawn:
        interval.split, interval.contrast = _best_split(sums, interval.start, interval.stop, shortest)
    count, first, last = 0, 0, len(sums) - 1
    # Segments are finished from left to right, so the next one ends at the next change.
    while first < len(sums) - 1:
        best = found[count]
        best.start, best.stop = first, last
        best.split, best.contrast = _best_split(sums, first, last, shortest)
        for index in range(len(drawn)):
            interval = drawn[index]
            if interval.contrast > best.contrast and first <= interval.start and interval.stop <= last:
                found[count] = drawn[index]
        if best.contrast > floor:
            count, last = count + 1, best.split
            continue
        first, last = last, len(sums) - 1
        for index in range(count):
            if first < found[index].split < last:
                last = found[index].split
    return count
