"""The rules of WTCP and of Biaz and Vaidya, which judge a loss by the gap that it leaves at the receiver.

A packet lost on a radio hop has used the bottleneck, so it leaves a gap of its own length. One that a full
queue refused has not.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core.compiled import helper
from ..records import Array

WTCP_K = 1.0
"""The best for the runs of the scenario `loss-causes`, as `tcplab losses --train` reports it."""
LEAST_DEVIATION = 0.05
"""Of the mean gap. Behind a steady link the gaps hardly differ, and any error would look like congestion."""
_MAD_TO_SIGMA = 1.4826


class Spacing(NamedTuple):
    """The time between arrivals when nothing is lost."""

    mean: float
    deviation: float
    least: float

    @classmethod
    def of(cls, gaps: Array) -> "Spacing":
        """By quantiles, since a sender's pauses and a clock's errors are no part of the spacing."""
        if not len(gaps):
            return cls(np.nan, np.nan, np.nan)
        least, mean = np.quantile(gaps, (0.05, 0.5))
        deviation = _MAD_TO_SIGMA * np.median(np.abs(gaps - mean))
        return cls(float(mean), float(max(deviation, LEAST_DEVIATION * mean, 1e-9)), float(least))


@helper
def wtcp_deviation(gap: Any, missing: Any, mean: float, deviation: float) -> Any:
    """By how many standard deviations the gap for each packet is off. WTCP says random below K."""
    return np.abs(gap / (missing + 1) - mean) / deviation


def biaz_says_random(gap: ArrayLike, missing: ArrayLike, spacing: Spacing) -> Array:
    gap, expected = np.asarray(gap), np.add(missing, 1) * spacing.least
    return np.asarray((expected <= gap) & (gap < expected + spacing.least))


def gaps_at_losses(arrived: Array, lost: Array) -> tuple[Array, Array]:
    """For each lost segment, the time between the arrivals around it and the segments missing there."""
    timed = np.flatnonzero(np.isfinite(arrived))
    after = np.searchsorted(timed, np.flatnonzero(lost))
    gaps = np.concatenate(([np.nan], np.diff(arrived[timed]), [np.nan]))
    missing = np.concatenate(([0], np.diff(timed) - 1, [0]))
    return gaps[after], missing[after]


def uncongested_spacing(segments: Array) -> Spacing:
    """From neighbours that both arrived, in the half of them that waited least."""
    gaps = np.diff(segments["arrived"])
    delay = (segments["arrived"] - segments["sent"])[1:][np.isfinite(gaps)]
    gaps = gaps[np.isfinite(gaps)]
    return Spacing.of(gaps[delay <= np.median(delay)] if len(gaps) else gaps)


def apply_rules(segments: Array) -> tuple[Array, Array]:
    """For each lost segment: WTCP's deviation, and 1 where Biaz says random. NaN without arrival times."""
    gap, missing = gaps_at_losses(segments["arrived"], segments["lost"])
    spacing = uncongested_spacing(segments)
    deviation = wtcp_deviation(gap, missing, spacing.mean, spacing.deviation)
    return deviation, np.where(np.isnan(deviation), np.nan, biaz_says_random(gap, missing, spacing))
