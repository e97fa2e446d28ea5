"""The paper's features of a stretch of a numeric trace, for each of its channels.

The paper only names them; docs/phases.md has the definitions. None grows with the stretch's length.
"""

import math

import numpy as np

from ...core.compiled import compiled
from .changes import Floats, Indices

_SHAPE = ("skewness", "kurtosis", "serial_correlation", "nonlinearity")
_QUANTILES = (0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 1.0)
# Features in the trace's own unit come first: a stretch far from all examples in these is of no known type.
LEVELS = ("mean", *(f"quantile_{round(100 * share)}" for share in _QUANTILES), "deviation", "mean_step")
FEATURES = (
    *LEVELS,
    *("still_share", "normalised_max", "normalised_min", "self_similarity", "chaos", "trend"),
    *_SHAPE,
    *(f"detrended_{name}" for name in _SHAPE),
    *(f"fourier_{order}" for order in range(1, 5)),
)
_COUNT = len(FEATURES)


def trace_features(series: Floats, starts: Indices, stops: Indices) -> Floats:
    """(stretches, channels, features) of `series`, (samples, channels), which has no missing value."""
    features = np.zeros((len(starts), series.shape[1], _COUNT))
    for row, start, stop in zip(features, starts.tolist(), stops.tolist(), strict=True):
        channels = np.ascontiguousarray(series[start:stop].T)
        # A stable order, so that ties give the same result on every processor.
        _describe(channels, np.argsort(channels, kind="stable"), row)
    return features


@compiled
def _describe(channels: Floats, orders: Indices, features: Floats) -> None:
    count = channels.shape[1]
    scaled, rest = np.empty(count), np.empty(count)
    for channel in range(len(channels)):
        values, order, out = channels[channel], orders[channel], features[channel]
        mean, deviation = _standardise(values, scaled)
        out[0], out[8] = mean, deviation
        for index, share in enumerate(_QUANTILES):
            out[1 + index] = values[order[int(share * (count - 1) + 0.5)]]
        for at in range(1, count):
            out[9] += abs(values[at] - values[at - 1]) / (count - 1)
            out[10] += (values[at] == values[at - 1]) / (count - 1)
        if deviation == 0:
            continue
        out[11], out[12] = scaled[order[-1]], scaled[order[0]]
        out[13], out[14] = _self_similarity(scaled), _chaos(scaled, order)
        _shape(scaled, out[16:20])
        _fourier(scaled, out[24:28])
        _detrend(scaled, rest)
        out[15] = max(0.0, 1 - _standardise(rest, rest)[1] ** 2)
        _shape(rest, out[20:24])


@compiled
def _standardise(values: Floats, scaled: Floats) -> tuple[float, float]:
    """Fill `scaled` with mean 0 and deviation 1, or with zeros if `values` is constant."""
    shift, squares = 0.0, 0.0
    for value in values:
        shift += value - values[0]
    mean = values[0] + shift / len(values)
    for value in values:
        squares += (value - mean) ** 2
    deviation = math.sqrt(squares / len(values))
    factor = 1 / deviation if deviation > 0 else 0.0
    for at in range(len(values)):
        scaled[at] = (values[at] - mean) * factor
    return mean, deviation


@compiled
def _shape(scaled: Floats, out: Floats) -> None:
    """Skewness, kurtosis, lag-1 correlation, and the share of an AR(1) fit's error that a cubic removes."""
    third = fourth = fifth = sixth = next_1 = next_2 = next_3 = 0.0
    count = len(scaled)
    for at in range(count):
        # The last sample is followed by the first, so that both sides have mean 0 and variance 1.
        value, following = scaled[at - 1], scaled[at]
        square = value * value
        cube = square * value
        third += cube
        fourth += square * square
        fifth += cube * square
        sixth += cube * cube
        next_1 += value * following
        next_2 += square * following
        next_3 += cube * following
    third, fourth, fifth, sixth = third / count, fourth / count, fifth / count, sixth / count
    next_1, next_2, next_3 = next_1 / count, next_2 / count, next_3 / count
    # Gram-Schmidt: what the square, and then the cube, hold that the lower powers do not.
    square_size, square_fit = fourth - third**2 - 1, next_2 - third * next_1
    gain = 0.0
    if square_size > 1e-6:
        overlap = fifth - third * fourth - third
        cube_size = sixth - fourth**2 - third**2 - overlap**2 / square_size
        gain = square_fit**2 / square_size
        if cube_size > 1e-6:
            gain += (next_3 - fourth * next_1 - overlap * square_fit / square_size) ** 2 / cube_size
    out[0], out[1], out[2], out[3] = third, fourth, next_1, gain / max(1 - next_1**2, 1e-9)


@compiled
def _self_similarity(scaled: Floats) -> float:
    """The Hurst exponent, from the variance of means over blocks of sqrt(n) samples. It is 0.5 for noise."""
    size = max(int(math.sqrt(len(scaled))), 2)
    blocks = len(scaled) // size
    variance = 1e-9
    for block in range(blocks):
        total = 0.0
        for at in range(block * size, (block + 1) * size):
            total += scaled[at]
        variance += (total / size) ** 2 / blocks
    return max(0.0, 1 + math.log(variance) / (2 * math.log(size)))


@compiled
def _chaos(scaled: Floats, order: Indices) -> float:
    """A Lyapunov exponent: the logarithm of how much samples of nearly equal value part in one step."""
    before = after = 1e-9
    for rank in range(1, len(order)):
        lower, upper = order[rank - 1], order[rank]
        if max(lower, upper) + 1 < len(scaled):
            before += scaled[upper] - scaled[lower]
            after += abs(scaled[upper + 1] - scaled[lower + 1])
    # Neighbours in value lie closer as the stretch grows, which the divisor undoes.
    return math.log(after / before) / math.log(len(scaled))


@compiled
def _detrend(scaled: Floats, rest: Floats) -> None:
    """Fill `rest` with what a centred moving average over a tenth of the stretch leaves."""
    half = max(len(scaled) // 20, 1)
    total, low, high = 0.0, 0, 0
    for at in range(len(scaled)):
        while high < min(at + half + 1, len(scaled)):
            total += scaled[high]
            high += 1
        if low < at - half:
            total -= scaled[low]
            low += 1
        rest[at] = scaled[at] - total / (high - low)


@compiled
def _fourier(scaled: Floats, out: Floats) -> None:
    """The magnitudes of the Fourier coefficients that follow the constant one, by Goertzel's recurrence."""
    for order in range(len(out)):
        factor = 2 * math.cos(2 * math.pi * (order + 1) / len(scaled))
        last = earlier = 0.0
        for value in scaled:
            last, earlier = value - earlier + factor * last, last
        out[order] = math.sqrt(max(last**2 + earlier**2 - factor * last * earlier, 0.0)) / len(scaled)
