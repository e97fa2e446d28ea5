"""The narrow link's capacity from the spacing of packets, after PPrate (En-Najjary and Urvoy-Keller, 2006).

A sample is the rate at which a packet, or its ACK, followed the one before. It counts only if the two can
have queued behind each other, so a sender's pacing is not taken for the link. As in PPrate, long trains
give a lower bound, and the capacity is a mode of the pairs at or above it: the highest sharp one, since other
traffic only ever widens a gap. Delayed ACKs and jitter make false modes, so the longest bursts that were sent
back to back have the last word. Nothing gets between their packets, and an error counts once in each.
"""

import numpy as np

from ..core.compiled import helper
from .captures.segments import ahead_of
from .records import AT_RECEIVER, DATA, REORDERED, UNPLACED, Array, Record

_LOWEST_RATE = 2.0**13
_BINS_PER_OCTAVE = 32
BINS = 25 * _BINS_PER_OCTAVE
PAIRS, TRAINS = range(2)
KINDS = 2

_BURSTS = 8  # the longest are kept
_BURST_SEGMENTS, _TRAIN_SEGMENTS = 32, 16
_AT_ONCE = 1e-4  # seconds
_DELAYED_ACK, _ACK_JITTER = 0.03, 0.003
_FASTEST_MODE = 16 * _BINS_PER_OCTAVE  # above 500 Mbit/s, whole microseconds make modes of their own
_LEAST_SHARE = 1 / 12  # pairs faster than the trains by more than this came out of a token bucket

_SUMS = """arrival departure pair_bytes pair_seconds burst_bytes burst_seconds train_bytes train_seconds
    clock_start clock_ticks close_bytes close_seconds close_ticks squeezed_seconds squeezed_ticks
    shortest_kept waited"""
_COUNTS = "ack_tsval samples samples_used whole_milliseconds low_bin high_bin"
SPACING = [
    *((name, "f8") for name in _SUMS.split()),
    *((name, "i8") for name in _COUNTS.split()),
    ("burst_sizes", "f4", _BURSTS),
    ("burst_rates", "f4", _BURSTS),
    ("pair_in_burst", "?"),
]


@helper
def _count(histograms: Array, meter: Record, slot: int, kind: int, rate: float) -> None:
    if not 2 * _LOWEST_RATE < rate < 2e11:
        return
    place = np.int64(np.log2(np.float32(rate / _LOWEST_RATE)) * _BINS_PER_OCTAVE)
    meter.low_bin, meter.high_bin = min(meter.low_bin or place, place), max(meter.high_bin, place)
    histograms[slot, kind, place] += 1
    if histograms[slot, kind, place] == 0xFFFF:
        for other in range(BINS):
            histograms[slot, kind, other] >>= 1


@helper
def _end_burst(meter: Record) -> None:
    if meter.burst_bytes > meter.shortest_kept:
        place = 0
        while meter.burst_sizes[place] > meter.shortest_kept and place < _BURSTS - 1:
            place += 1
        meter.burst_sizes[place] = meter.burst_bytes
        meter.burst_rates[place] = 8 * meter.burst_bytes / meter.burst_seconds
        meter.shortest_kept = np.inf
        for place in range(_BURSTS):
            meter.shortest_kept = min(meter.shortest_kept, meter.burst_sizes[place])
    meter.burst_bytes = meter.burst_seconds = 0.0


@helper
def _end_pair(meter: Record, flow: Record, histograms: Array) -> None:
    size, gap = meter.pair_bytes, meter.pair_seconds
    meter.pair_bytes = 0.0
    meter.samples += 1
    meter.whole_milliseconds += abs(gap * 1e3 - np.rint(gap * 1e3)) < 1e-4
    _count(histograms, meter, flow.slot, PAIRS, 8 * size / gap)
    # A burst slows down abruptly when a token bucket runs empty.
    expected = size * meter.burst_seconds / meter.burst_bytes if meter.burst_bytes else gap
    if gap > min(8 * expected, 1.5 * expected + _ACK_JITTER):
        _end_burst(meter)
    if meter.pair_in_burst:
        meter.burst_bytes += size
        meter.burst_seconds += gap
    if not meter.pair_in_burst or meter.burst_bytes >= _BURST_SEGMENTS * flow.mss:
        _end_burst(meter)
    meter.train_bytes += size
    meter.train_seconds += gap
    if meter.train_bytes >= _TRAIN_SEGMENTS * flow.mss and meter.train_seconds >= 0.01:
        _count(histograms, meter, flow.slot, TRAINS, 8 * meter.train_bytes / meter.train_seconds)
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
    waited, waited_before = packet.seen - packet.time if by_data else packet.rtt - flow.min_rtt, meter.waited
    meter.arrival, meter.departure, meter.waited = packet.seen, departure, waited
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
    if not by_data and segments == 1 and gap > _DELAYED_ACK:
        queued = waited > gap + 2 * _DELAYED_ACK
    else:
        queued = sent_apart < 0.7 * gap or waited > gap or not flow.rtt_known
    if queued and sizeable and gap > 0 and not packet.flags & REORDERED:
        meter.pair_bytes, meter.pair_seconds = size, gap
        # Only once a packet has had to wait is a token bucket known to be empty.
        held_up = waited_before > max(gap / 2, 2 * _AT_ONCE)
        meter.pair_in_burst = flow.rtt_known and held_up and 8 * sent_apart < gap < _DELAYED_ACK
    else:
        _end_burst(meter)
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
def _highest_sharp_mode(pairs: Array, low: int, high: int) -> tuple[float, bool]:
    """Its place or 0, and whether it is so tall and sharp that no jitter could have made it."""
    total = _total(pairs, low, high)
    least = max(total // 40, 5)
    for place in range(high, low - 1, -1):
        near = _total(pairs, place - 1, place + 1)
        if near < least or near < _total(pairs, place - 2, place):
            continue
        # Against the three times as many bins around it, by more than chance would give.
        around = (_total(pairs, place - 6, place + 5) - near) / 3
        if near > 1.5 * around + 4 * np.sqrt(around) + 2:
            certain = near > 8 * around + 20 and 8 * near > total
            return _quantile(pairs, place - 1, min(place + 1, BINS - 1), 0.5, 1), certain
    return 0.0, False


@helper
def _mean_of_close_packets(meter: Record) -> float:
    """The rate of packets that were sent back to back, if times are too coarse for single gaps; or else 0."""
    tick = (meter.arrival - meter.clock_start) / meter.clock_ticks if meter.clock_ticks > 0 else 0.0
    squeezed = meter.squeezed_ticks * tick > 4 * (meter.squeezed_seconds + tick)
    if squeezed and 8 <= meter.close_ticks < 20 * meter.squeezed_ticks:
        return 8 * meter.close_bytes / (meter.close_ticks * tick)  # type: ignore[no-any-return]
    if meter.whole_milliseconds > 0.9 * meter.samples and meter.close_seconds >= 0.008:
        return 8 * meter.close_bytes / meter.close_seconds  # type: ignore[no-any-return]
    return 0.0


@helper
def _rate(place: float) -> float:
    return _LOWEST_RATE * 2 ** (place / _BINS_PER_OCTAVE)


@helper
def _median_of_bursts(meter: Record, ceiling: float) -> tuple[float, float]:
    """Weighted by the square of their sizes, as their errors ask. Also returns the weight of all, in bytes."""
    median, total = np.inf, 0.0
    for place in range(_BURSTS):
        below = total = 0.0
        for other in range(_BURSTS):
            weight = np.float64(meter.burst_sizes[other]) ** 2 if meter.burst_rates[other] < ceiling else 0.0
            total += weight
            below += weight * (meter.burst_rates[other] <= meter.burst_rates[place])
        if 2 * below > total:
            median = min(median, meter.burst_rates[place])
    return (median if total else 0.0), np.sqrt(total)


@helper
def estimate(meter: Record, flow: Record, histograms: Array) -> float:
    """Bits a second, or NaN."""
    if flow.last:
        _end_burst(meter)
    pairs, trains = histograms[flow.slot, PAIRS], histograms[flow.slot, TRAINS]
    low, high = meter.low_bin, meter.high_bin
    middle = _quantile(trains, low, high, 0.5, 3)
    floor, ceiling = (_rate(middle), _rate(middle) / _LEAST_SHARE) if middle else (0.0, np.inf)
    if middle:
        high = min(high, np.int64(middle - np.log2(_LEAST_SHARE) * _BINS_PER_OCTAVE))
    found = _mean_of_close_packets(meter)
    if not found:
        place, certain = _highest_sharp_mode(pairs, max(low, int(middle) - 3), min(high, _FASTEST_MODE))
        mode = _rate(place) if place else 0.0
        found, weight = _median_of_bursts(meter, ceiling)
        # At the receiver no gap is too short, but timestamps tell only roughly what left back to back.
        doubtful = certain or weight < 6 * flow.mss or flow.capture_point == AT_RECEIVER
        place = np.log2(max(found / _LOWEST_RATE, 1.0)) * _BINS_PER_OCTAVE
        rare = 100 * _total(pairs, int(place) - 10, int(place) + 10) < meter.samples - 200
        if mode and (rare or (mode > 0.95 * found and (doubtful or mode < 1.15 * found))):
            found = mode
        elif weight < 2 * flow.mss:
            place = _quantile(pairs, low, high, 0.5, 8)
            found = _rate(place) if place else 0.0
    # Trains that all have one rate, next to this one, are those of a full link: the best measure there is.
    if middle and found < 1.12 * floor and _quantile(trains, low, high, 0.9, 3) - middle < 2:
        return floor
    return max(found, floor) or np.nan


@helper
def forget(meter: Record, histograms: Array, slot: int) -> None:
    for kind in range(KINDS):
        for place in range(meter.low_bin, meter.high_bin + 1):
            histograms[slot, kind, place] = 0
