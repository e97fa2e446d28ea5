"""A flow as a numeric trace, and the clock by which the lengths of its phases are measured."""

import numpy as np

from ...collectors.features import Timeline
from ...collectors.features.terms import Columns
from ...collectors.records import Array
from .changes import Floats

BEAT_SECONDS, BEAT_RTTS = 1.0, 10

# Each is one sum over another.
_SHARES = (
    ("idle", "seconds"),
    ("starved", "seconds"),
    ("tight", "seconds"),
    ("window_use_s", "seconds"),
    ("recovering", "seconds"),
    ("queued", "judged"),
    ("by_timer", "sent_bytes"),
    ("even_bytes", "spaced_bytes"),
)
_LOGARITHMS = (
    ("new_bytes", "seconds"),
    ("rtt_sum", "rtt_samples"),
    ("flight_s", "seconds"),
    ("window_s", "seconds"),
)


def beat_seconds(flows: Array) -> Floats:
    """TCP acts in round trips, so on a long path everything takes longer to show."""
    return np.asarray(np.fmax(BEAT_SECONDS, BEAT_RTTS * flows["min_rtt"]))


def beats(timeline: Timeline) -> Floats:
    """The time in beats at each slice's start, and at the last one's end. It runs on from flow to flow."""
    lengths = (timeline.ends - timeline.starts) / beat_seconds(timeline.flows)[timeline.flow_of_slice]
    return np.concatenate(([0], np.cumsum(lengths)))


def signals(sums: Columns) -> Floats:
    """(bins, channels), with NaN where a bin measured nothing."""
    with np.errstate(all="ignore"):
        shares = [sums[part] / sums[whole] for part, whole in _SHARES]
        levels = [np.log(sums[part] / sums[whole]) for part, whole in _LOGARITHMS]
    return np.column_stack(shares + levels)
