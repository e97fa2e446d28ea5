"""Wild binary segmentation (Fryzlewicz 2014), and the complexity measure that is built on it."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.compiled import compiled

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

# A change counts toward a trace's complexity if it moves a channel's level by this share of its spread.
SPREADS: dict[str, tuple[float, Callable[[Floats], Floats]]] = {
    "deviation": (0.5, lambda series: series.std(axis=0)),
    "range": (0.125, lambda series: np.ptp(series, axis=0)),
    "interquartile": (0.375, lambda series: np.ptp(np.quantile(series, (0.25, 0.75), axis=0), axis=0)),
    "absolute": (0.625, lambda series: np.abs(series - series.mean(axis=0)).mean(axis=0)),
}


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
    found, contrasts = _segment(sums, *_draw_intervals(samples, shortest), shortest, floor)
    start, split, stop = found[np.argsort(-contrasts, kind="stable")].T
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


def _draw_intervals(samples: int, shortest: int) -> tuple[Indices, Indices]:
    # Lengths are uniform in their logarithm, which gives short phases their due and costs less.
    draws = np.random.default_rng(samples).random((2, max(200, samples // 2)))
    lengths = np.round(2 * shortest * (samples / (2 * shortest)) ** draws[0]).astype(np.int64)
    starts = (draws[1] * (samples - lengths + 1)).astype(np.int64)
    return starts, starts + lengths


@compiled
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


@compiled
def _segment(
    sums: Floats, starts: Indices, stops: Indices, shortest: int, floor: float
) -> tuple[Indices, Floats]:
    """Each change as (start, split, stop) of the interval that shows it best, and its squared contrast."""
    drawn = [_best_split(sums, starts[index], stops[index], shortest) for index in range(len(starts))]
    found = np.empty((len(sums), 3), np.int64)
    contrasts = np.empty(len(sums))
    count = 0
    segments = [(0, len(sums) - 1)]
    while segments:
        first, last = segments.pop()
        start, stop = first, last
        split, best = _best_split(sums, first, last, shortest)
        for index in range(len(starts)):
            if drawn[index][1] > best and first <= starts[index] and stops[index] <= last:
                start, stop = starts[index], stops[index]
                split, best = drawn[index]
        if best > floor:
            found[count, 0], found[count, 1], found[count, 2], contrasts[count] = start, split, stop, best
            count += 1
            segments.append((first, split))
            segments.append((split, last))
    return found[:count], contrasts[:count]
