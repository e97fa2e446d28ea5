"""The narrow link's capacity from the spacing of packets, after PPrate (En-Najjary and Urvoy-Keller, 2006).

A sample is the rate at which a packet, or its ACK, followed the one before. It counts only if the two can
have queued behind each other, so a sender's pacing is not taken for the link. As in PPrate, long trains
give a lower bound, and the capacity is a mode of the pairs at or above it. Other traffic only ever widens a
gap, so that is the highest sharp mode. Where jitter leaves none, it is the median of the packets that were
sent back to back; and where the times are too coarse for either, their mean.
"""

import numpy as np

from ..core.compiled import helper
from .captures.segments import ahead_of
from .records import AT_RECEIVER, DATA, UNPLACED, Array, Record

_LOWEST_RATE = 2.0**13
_BINS_PER_OCTAVE = 32
BINS = 25 * _BINS_PER_OCTAVE
PAIRS, BURSTS, TRAINS = range(3)
KINDS = 3

_BURST_SEGMENTS, _TRAIN_SEGMENTS = 6, 16
_AT_ONCE = 1e-4  # seconds
_DELAYED_ACK = 0.03
_FASTEST_MODE = 16 * _BINS_PER_OCTAVE  # above 500 Mbit/s, whole microseconds make modes of their own
_LEAST_SHARE = 1 / 12  # pairs faster than the trains by more than this came out of a token bucket

_SUMS = """arrival departure pair_bytes pair_seconds burst_bytes burst_seconds train_bytes train_seconds
    clock_start clock_ticks close_bytes close_seconds close_ticks squeezed_seconds squeezed_ticks"""
_COUNTS = "ack_tsval samples samples_used whole_milliseconds low_bin high_bin"
SPACING = [
    *((name, "f8") for name in _SUMS.split()),
    *((name, "i8") for name in _COUNTS.split()),
    ("pair_in_burst", "?"),
]


@helper
def _count(histograms: Array, meter: Record, slot: int, kind: int, rate: float, weight: int) -> None:
    if not 2 * _LOWEST_RATE < rate < 2e11:
        return
    place = np.int64(np.log2(np.float32(rate / _LOWEST_RATE)) * _BINS_PER_OCTAVE)
    meter.low_bin, meter.high_bin = min(meter.low_bin or place, place), max(meter.high_bin, place)
    histograms[slot, kind, place] += weight
    if histograms[slot, kind, place] >= 0xF000:
        for other in range(BINS):
            histograms[slot, kind, other] >>= 1


@helper
def _end_burst(meter: Record, flow: Record, histograms: Array) -> None:
    if meter.burst_bytes:
        weight = min(np.int64(meter.burst_bytes / flow.mss), _BURST_SEGMENTS)
        _count(histograms, meter, flow.slot, BURSTS, 8 * meter.burst_bytes / meter.burst_seconds, weight)
        meter.burst_bytes = meter.burst_seconds = 0.0


@helper
def _end_pair(meter: Record, flow: Record, histograms: Array) -> None:
    size, gap = meter.pair_bytes, meter.pair_seconds
    meter.pair_bytes = 0.0
    meter.samples += 1
    meter.whole_milliseconds += abs(gap * 1e3 - np.rint(gap * 1e3)) < 1e-4
    _count(histograms, meter, flow.slot, PAIRS, 8 * size / gap, 1)
    if meter.pair_in_burst:
        meter.burst_bytes += size
        meter.burst_seconds += gap
    if not meter.pair_in_burst or meter.burst_bytes >= _BURST_SEGMENTS * flow.mss:
        _end_burst(meter, flow, histograms)
    meter.train_bytes += size
    meter.train_seconds += gap
    if meter.train_bytes >= _TRAIN_SEGMENTS * flow.mss and meter.train_seconds >= 0.01:
        _count(histograms, meter, flow.slot, TRAINS, 8 * meter.train_bytes / meter.train_seconds, 1)
        meter.train_bytes = meter.train_seconds = 0.0


@helper
def _read_receivers_clock(packet: Record, meter: Record, gap: float) -> int:
    """The ticks since the last ACK. They show its true spacing even if the way back holds ACKs up."""
    ticks = ahead_of(packet.tsval, meter.ack_tsval) if meter.clock_start else 0
    meter.ack_tsval, meter.clock_start = packet.tsval, meter.clock_start or packet.seen
    meter.clock_ticks += ticks
    if gap < _AT_ONCE:
        meter.squeezed_seconds += gap
        meter.squeezed_ticks += ticks
    return ticks


@helper
def sample(packet: Record, meter: Record, flow: Record, histograms: Array) -> None:
    """Take a data packet at the receiver, or an ACK anywhere else."""
    by_data = (flow.capture_point == AT_RECEIVER) | (flow.capture_point == UNPLACED)
    if not packet.length or by_data != (packet.flags & DATA != 0):
        return
    departure = packet.time if by_data else packet.time - packet.rtt
    gap, sent_apart = packet.seen - meter.arrival, departure - meter.departure
    meter.arrival, meter.departure = packet.seen, departure
    ticks = 0 if by_data else _read_receivers_clock(packet, meter, gap)
    segments = 1 if packet.length <= flow.mss else np.ceil(packet.length / flow.mss)
    size = packet.length + flow.overhead * segments
    sizeable = 4 * packet.length >= flow.mss
    # A lone segment's ACK may have waited for the timer.
    usual = 3 * size * meter.close_seconds / meter.close_bytes if meter.close_bytes else 0.0
    if 0 <= sent_apart < _AT_ONCE and sizeable and gap < max(usual, _DELAYED_ACK):
        meter.close_bytes += size
        meter.close_seconds += gap
        meter.close_ticks += ticks
    # Packets that a radio, a shaper or an interrupt released together share the wait before them.
    held = meter.pair_bytes
    if gap < _AT_ONCE and 16 * gap * held < meter.pair_seconds * size and 0 < held < 32 * flow.mss:
        meter.pair_bytes += size
        meter.pair_seconds += gap
        meter.pair_in_burst &= 8 * sent_apart < meter.pair_seconds
        return
    if held:
        _end_pair(meter, flow, histograms)
    waited = packet.seen - packet.time if by_data else packet.rtt - flow.min_rtt
    if sizeable and gap > 0 and (sent_apart < 0.7 * gap or waited > gap or not flow.rtt_known):
        meter.pair_bytes, meter.pair_seconds = size, gap
        meter.pair_in_burst = flow.rtt_known and 8 * sent_apart < gap
    else:
        _end_burst(meter, flow, histograms)
        meter.train_bytes = meter.train_seconds = 0.0


@helper
def _total(counts: Array, low: int, high: int) -> int:
    total = 0
    for place in range(max(low, 0), min(high + 1, BINS)):
        total += counts[place]
    return total


@helper
def _quantile(counts: Array, low: int, high: int, share: float, least: int) -> float:
    """A place among the bins, or 0 if they hold fewer than `least`."""
    total = _total(counts, low, high)
    left = share * total
    for place in range(low, high + 1 if total >= least else low):
        if counts[place] >= left:
            return place + left / counts[place]  # type: ignore[no-any-return]
        left -= counts[place]
    return 0.0


@helper
def _highest_sharp_mode(pairs: Array, low: int, high: int) -> float:
    least = max(_total(pairs, low, high) // 40, 5)
    for place in range(high, low - 1, -1):
        near = _total(pairs, place - 1, place + 1)
        if near < least or near < _total(pairs, place - 2, place):
            continue
        # Against the three times as many bins around it, by more than chance would give.
        around = (_total(pairs, place - 6, place + 5) - near) / 3
        if near > 1.5 * around + 4 * np.sqrt(around) + 2:
            return _quantile(pairs, place - 1, min(place + 1, BINS - 1), 0.5, 1)
    return 0.0


@helper
def _mean_of_close_packets(meter: Record) -> float:
    """The rate of packets that were sent back to back, if times are too coarse for single gaps; or else 0."""
    tick = (meter.arrival - meter.clock_start) / meter.clock_ticks if meter.clock_ticks > 0 else 0.0
    if meter.squeezed_ticks * tick > 4 * (meter.squeezed_seconds + tick) and meter.close_ticks >= 8:
        return 8 * meter.close_bytes / (meter.close_ticks * tick)  # type: ignore[no-any-return]
    if meter.whole_milliseconds > 0.9 * meter.samples and meter.close_seconds >= 0.008:
        return 8 * meter.close_bytes / meter.close_seconds  # type: ignore[no-any-return]
    return 0.0


@helper
def _rate(place: float) -> float:
    return _LOWEST_RATE * 2 ** (place / _BINS_PER_OCTAVE)


@helper
def estimate(meter: Record, histograms: Array, slot: int) -> float:
    """Bits a second, or NaN."""
    pairs, bursts, trains = histograms[slot, PAIRS], histograms[slot, BURSTS], histograms[slot, TRAINS]
    low, high = meter.low_bin, meter.high_bin
    floor = _quantile(trains, low, high, 0.5, 3)
    if floor:
        high = min(high, np.int64(floor - np.log2(_LEAST_SHARE) * _BINS_PER_OCTAVE))
    mean = _mean_of_close_packets(meter)
    if mean:
        filled = floor and _quantile(trains, low, high, 0.9, 3) - floor < 3 and mean < 1.25 * _rate(floor)
        return _rate(floor) if filled else max(mean, _rate(floor))
    mode = _highest_sharp_mode(pairs, max(low, np.int64(floor) - 3), min(high, _FASTEST_MODE))
    median = _quantile(bursts, low, high, 0.5, 4)
    spread = _quantile(bursts, low, high, 0.75, 4) - _quantile(bursts, low, high, 0.25, 4)
    if mode and mode > median - max(spread, 0.2 * _BINS_PER_OCTAVE):
        return _rate(mode)
    place = max(floor, median or _quantile(pairs, low, high, 0.75, 8))
    return _rate(place) if place else np.nan


@helper
def forget(meter: Record, histograms: Array, slot: int) -> None:
    for kind in range(KINDS):
        for place in range(meter.low_bin, meter.high_bin + 1):
            histograms[slot, kind, place] = 0
