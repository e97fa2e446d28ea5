"""A flow's quality of service: loss, latency, jitter and throughput, each as a series in time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ...core.compiled import kernel
from ..records import FROM_SENDER, Array, Record

SHORTEST_SLICE = 0.1
MAX_SLICES = 1_000_000
_RFC_3550_GAIN = 1 / 16


class Series(NamedTuple):
    time: Array
    """Seconds from the flow's first packet, never decreasing."""
    value: Array


@dataclass(frozen=True)
class Measures:
    """A series that the capture cannot give is empty. Delays are in seconds."""

    loss: Series
    """True for each lost transmission of a segment, False for each other."""
    rtt: Series
    delay: Series
    """One way, which needs captures at both ends."""
    jitter: Series
    """How far each packet's delay is from that of the packet before: one way if known, else round trip."""
    rfc3550_jitter: Series
    """The same, smoothed as RTP receivers do."""
    throughput: Series
    """Bits of payload delivered a second, in equal slices of time."""
    clocks_agree: bool = True
    """If not, `delay` takes the quickest packet to have needed half of the lowest RTT."""

    @cached_property
    def round_trip(self) -> float:
        """The median RTT, or 0 without samples."""
        return _median_or_zero(self.rtt.value)

    def between(self, start: float, end: float) -> Self:
        def cut(series: Series) -> Series:
            part = slice(*np.searchsorted(series.time, (start, end)))
            return Series(series.time[part], series.value[part])

        parts = {name: cut(value) for name, value in vars(self).items() if isinstance(value, Series)}
        return replace(self, clocks_agree=self.clocks_agree, **parts)


def measure(segments: Array, packets: Array, flow: Record, both_ends: bool) -> Measures:
    """`segments` come from `sent_segments` or, with `both_ends`, from `paired_segments`."""
    settled = segments[: np.count_nonzero(segments["settled"])]  # the unsettled ones come last
    rtt = _known(segments["sent"], segments["rtt"] if flow["rtt_known"] else np.full(len(segments), np.nan))
    delay = _known(
        segments["sent"], segments["arrived"] - segments["sent"] if both_ends else segments["rtt"][:0]
    )
    clocks_agree = not (len(delay.value) and len(rtt.value)) or 0 <= delay.value.min() <= flow["min_rtt"]
    if not clocks_agree:
        delay = Series(delay.time, delay.value - delay.value.min() + flow["min_rtt"] / 2)
    basis = delay if len(delay.value) else rtt
    jitter = Series(basis.time[1:], np.abs(np.diff(basis.value)))
    smoothed = jitter.value.copy()
    _smooth(smoothed)
    return Measures(
        loss=Series(settled["sent"], settled["lost"]),
        rtt=rtt,
        delay=delay,
        jitter=jitter,
        rfc3550_jitter=Series(jitter.time, smoothed),
        throughput=_throughput(segments, packets, rtt),
        clocks_agree=bool(clocks_agree),
    )


def quantiles(values: Array, *shares: float) -> list[float]:
    """As np.quantile, whose overhead would be most of the work for a small flow."""
    ranked = np.sort(values)
    places = [divmod(share * (len(ranked) - 1), 1) for share in shares]
    pairs = [(ranked.item(int(place)), ranked.item(int(place) + (part > 0)), part) for place, part in places]
    return [low + part * (high - low) for low, high, part in pairs]


def _median_or_zero(values: Array) -> float:
    return quantiles(values, 0.5)[0] if len(values) else 0.0


def _known(time: Array, value: Array) -> Series:
    measured = np.flatnonzero(np.isfinite(value))
    return Series(time[measured], value[measured])


@kernel
def _smooth(changes: Array) -> None:
    jitter = 0.0
    for index in range(len(changes)):
        jitter += (changes[index] - jitter) * _RFC_3550_GAIN
        changes[index] = jitter


def _throughput(segments: Array, packets: Array, rtt: Series) -> Series:
    delivering = (packets["flags"] & FROM_SENDER == 0) & (packets["length"] > 0)
    time, length = packets["time"][delivering], packets["length"][delivering]
    if not len(time):  # the capture holds one direction
        time, length = segments["sent"][~segments["lost"]], segments["length"][~segments["lost"]]
    if not len(time):
        return Series(time, time)
    span = max(time[-1], segments["sent"][-1]) - time[0]  # a path that dies delivers nothing from then on
    # A slice shorter than a round trip would measure the window's bursts and pauses, not the service.
    width = max(SHORTEST_SLICE, 2 * _median_or_zero(rtt.value), span / MAX_SLICES)
    edges = time[0] + width * np.arange(int(span / width) + 1)
    delivered = np.cumsum(length, dtype=np.int64)[np.searchsorted(time, edges, side="right") - 1]
    return Series(edges[:-1], 8 * np.diff(delivered) / width)
