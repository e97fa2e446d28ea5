"""The one walk over a flow's packets, which fills the tallies of its slices.

`now` is the tally of the open slice, and `past` what is remembered of earlier packets.
"""

import numpy as np

from ...core.compiled import helper, kernel
from ..captures.segments import ahead_of
from ..records import (
    ACK,
    ANNOUNCED,
    DATA,
    ECE,
    FROM_SENDER,
    RETRANSMITTED,
    RST,
    SMALL,
    SYN,
    WINDOW_UPDATE,
    Array,
    Record,
)
from .tallies import ADDITIVE

_ADDITIVE = len(ADDITIVE)
_BY_TIMER, _BY_ACK, _BY_WINDOW = 0.0, 1.0, 2.0
_SHORTEST_TIMEOUT = 0.18  # just under Linux's 200 ms, the lowest in common use
_START_SAMPLES = 200
_LEAST_GUESSED_SEGMENTS = 3


@helper
def _jump(one: float, other: float) -> float:
    """How much two positive numbers differ, from 0 to 1."""
    return abs(one - other) / (one + other + 1e-12)


@helper
def _pass_time(now: Record, past: Record, until: float, timed_out: bool, mss: float) -> None:
    seconds, past.time = until - past.time, until
    now.seconds += seconds
    now.flight_s += past.flight * seconds
    now.recovering += seconds * (past.ack < past.recover)
    now.stalled += seconds * timed_out
    if past.window < 0:  # no ACK has been seen yet
        return
    now.window_s += past.window * seconds
    if past.window - past.outstanding < mss:
        now.tight += seconds
        now.window_use_s += seconds
        now.closed += seconds * (past.window < mss)
    else:
        now.window_use_s += seconds * past.outstanding / past.window
        now.idle += seconds * (past.outstanding <= 0)
        now.starved += seconds * (past.dry > 0 and not timed_out)


@helper
def _start_round(past: Record, time: float) -> None:
    past.round_start, past.round_mark, past.round_delivered = time, past.highest, past.delivered
    past.round_silence = past.round_lull = past.round_peak = past.round_use = 0.0
    past.round_filled = past.round_dry = past.round_high_rtt = 0.0
    past.round_trough = past.round_low_rtt = 1e18
    past.round_lossy = past.ack < past.recover


@helper
def _compare_peaks(now: Record, past: Record, seconds: float, mss: float) -> None:
    """A congestion window grows in every calm round; a buffer is a ceiling; an application wanders."""
    growth = (past.round_peak - past.last_peak) / mss
    now.calm_seconds += seconds
    now.growth_s += seconds * min(max(growth, -3.0), 3.0)
    if abs(growth) < 0.5:
        now.flat_s += seconds
    elif growth < 0:
        now.shrinking_s += seconds
    elif growth < max(3.5, 0.15 * past.last_peak / mss):
        now.growing_s += seconds
    else:
        now.leaping_s += seconds
    if past.round_peak > past.record + 0.5 * mss:
        now.record_s += seconds
    elif past.round_peak > min(past.record - 1.5 * mss, 0.97 * past.record):
        now.ceiling_s += seconds
    # The record fades, so that the overshoot of slow start does not hide a ceiling below it.
    past.record = max(past.round_peak, past.record - 0.1 * (past.record - past.round_peak))


@helper
def _end_round(now: Record, past: Record, time: float, mss: float) -> None:
    seconds = time - past.round_start
    rate = (past.delivered - past.round_delivered) / seconds
    now.rounds += 1
    now.round_seconds += seconds
    now.round_bytes += rate * seconds
    now.round_silence += min(past.round_silence, seconds)
    now.round_lull += min(past.round_lull, seconds)
    now.round_peak_s += seconds * past.round_peak
    now.round_swing_s += seconds * max(0.0, 1 - past.round_trough / max(past.round_peak, 1.0))
    now.round_use_s += seconds * past.round_use
    now.round_filled_s += seconds * past.round_filled
    now.round_dry_s += seconds * past.round_dry
    now.round_jump_s += seconds * _jump(rate, past.last_rate)
    if past.round_high_rtt > 0:
        now.timed_seconds += seconds
        now.low_rtt_s += seconds * past.round_low_rtt
        now.high_rtt_s += seconds * past.round_high_rtt
        now.top_rtt = max(now.top_rtt, past.round_low_rtt)
    now.best_rate = max(now.best_rate, rate)
    now.held_rate = max(now.held_rate, min(rate, past.last_rate))
    past.last_rate = rate
    if past.round_lossy:
        past.last_peak = past.record = 0.0
    elif past.round_peak > 0:
        if past.last_peak > 0:
            _compare_peaks(now, past, seconds, mss)
        past.last_peak = past.round_peak
    _start_round(past, time)


@helper
def _congestion_event(now: Record, past: Record, time: float) -> None:
    """A policer drops at one goodput, a full queue at one flight, and random loss at neither."""
    now.events += 1
    now.event_rtt += past.rtt
    gap = past.delivered - past.event_ack
    rate = gap / max(time - past.event_time, 1e-9)
    if past.events >= 2:
        now.event_pairs += 1
        now.event_rate_jump += _jump(rate, past.event_rate)
        usual = (past.event_ack - past.first_event_ack) / max(past.event_time - past.first_event_time, 1e-9)
        now.event_rate_drift += _jump(rate, usual)
        now.event_gap_jump += _jump(gap, past.event_gap)
        now.all_event_pairs += 1
        now.all_event_rate_jump += _jump(rate, past.event_rate)
        now.all_event_gap_jump += _jump(gap, past.event_gap)
        now.event_flight_jump += _jump(past.outstanding, past.event_flight)
    elif past.events == 0:
        past.first_event_time, past.first_event_ack = time, past.delivered
    past.events += 1
    past.event_time, past.event_ack, past.event_rate = time, past.delivered, rate
    past.event_gap, past.event_flight = gap, past.outstanding
    past.recover = past.highest


@helper
def _end_burst(now: Record, past: Record, time: float, mss: float) -> None:
    size, gap = past.burst_bytes, time - past.burst_start
    now.bursts += 1
    now.burst_share += size * min(1.0, size / max(past.burst_end, 1.0))
    now.burst_level += size * (abs(past.burst_end - past.last_burst_end) < 0.5 * mss)
    now.burst_filling += size * (past.burst_room < mss)
    now.burst_dry += size * past.dry
    now.burst_jitter += _jump(gap, past.burst_gap)
    now.burst_size_jump += _jump(size, past.last_burst_bytes)
    past.last_burst_end, past.last_burst_bytes, past.burst_gap = past.burst_end, size, gap
    past.burst_bytes, past.burst_start = 0.0, time


@helper
def _run_dry(now: Record, past: Record, time: float) -> None:
    """A writer on a clock runs dry at even times, and one of fixed blocks after even amounts."""
    gap, size = time - past.dry_time, past.highest - past.dry_mark
    now.short_segments += 1
    now.dry_gap_jump += _jump(gap, past.dry_gap)
    now.dry_size_jump += _jump(size, past.dry_size)
    past.dry_time, past.dry_mark, past.dry_gap, past.dry_size = time, past.highest, gap, size


@helper
def _data(now: Record, past: Record, packet: Record, mss: float) -> None:
    time, gap = packet.time, packet.time - past.data_time
    if past.outstanding <= 0 and time - past.ack_time > past.rtt and past.window >= mss:
        # After a pause, the time since the last ACK says nothing about the path.
        _start_round(past, time)
        past.span_start, past.span_delivered, past.ack_time = time, past.delivered, time - past.rtt
        past.ack_rate = -1.0
    else:
        past.round_lull = max(past.round_lull, gap)
    past.data_time = time
    if packet.flags & RETRANSMITTED:
        past.round_lossy = 1.0
        if past.ack >= past.recover:
            _congestion_event(now, past, time)
        return
    # A host answers an ACK within microseconds, which counts only if the ACKs are further apart than that.
    prompt = min(max(0.2 * past.ack_gap, 50e-6), 1e-3)
    if gap > prompt or past.answer_time < 0:
        _end_burst(now, past, time, mss)
        past.release = _BY_ACK + past.ack_opened if time - past.ack_time <= prompt else _BY_TIMER
        past.round_trough = min(past.round_trough, past.outstanding)
    if past.answer_time < 0:
        past.answer_time = time
    now.sent_bytes += packet.length
    now.by_timer += packet.length * (past.release == _BY_TIMER)
    now.by_ack += packet.length * (past.release == _BY_ACK)
    now.by_window += packet.length * (past.release == _BY_WINDOW)
    past.burst_bytes += packet.length
    past.burst_end, past.burst_room = packet.outstanding, packet.window - packet.outstanding
    past.highest = max(past.highest, packet.ack + packet.outstanding)
    past.dry = (packet.flags & SMALL != 0) and past.burst_room >= mss
    if past.dry:
        _run_dry(now, past, time)
    past.round_dry = max(past.round_dry, past.dry)
    past.round_peak = max(past.round_peak, past.burst_end)
    past.round_use = max(past.round_use, min(1.0, packet.outstanding / max(packet.window, 1)))
    if past.burst_room < mss:
        past.round_filled = 1.0


@helper
def _space(now: Record, past: Record, size: float, gap: float) -> None:
    """A link that the flow fills alone returns ACKs at its own steady rate; all else leaves gaps or noise."""
    rate = size / max(gap, 1e-7)
    if past.last_rate > 0 and past.ack_rate >= 0:
        now.spaced_bytes += size
        now.much_slower += size * (rate < 0.6 * past.last_rate)
        now.slower += size * (0.6 * past.last_rate <= rate < 0.92 * past.last_rate)
        now.on_pace += size * (0.92 * past.last_rate <= rate < 1.08 * past.last_rate)
        now.faster += size * (1.08 * past.last_rate <= rate < 1.6 * past.last_rate)
        now.much_faster += size * (rate >= 1.6 * past.last_rate)
        now.even_bytes += size * (abs(rate - past.ack_rate) < 0.08 * rate and gap > 0)
        now.wait_seconds += gap
        now.long_wait += gap * (gap > 3 * past.ack_gap and rate < 0.4 * past.last_rate)
    past.ack_rate = rate


@helper
def _end_span(now: Record, past: Record, gap: float, mss: float) -> None:
    """Spans run from the end of one batch of ACKs to the end of another."""
    seconds, size = past.ack_time - past.span_start, past.delivered - past.span_delivered
    if gap < 0.5 * past.ack_gap or size < 6 * mss or seconds < max(0.2 * past.rtt, 1e-3):
        return
    rate = size / seconds
    jump = _jump(rate, past.span_rate)
    now.best_span_rate = max(now.best_span_rate, min(rate, past.span_rate))
    now.span_seconds += seconds
    now.span_jump_s += seconds * jump
    now.span_even_s += seconds * (jump < 0.04)
    now.span_near_best_s += seconds * (rate > 0.85 * now.best_span_rate)
    past.span_start, past.span_delivered, past.span_rate = past.ack_time, past.delivered, rate


@helper
def _stamp(now: Record, past: Record, packet: Record, mss: float) -> None:
    """The timestamps in ACKs show when data arrived, whatever the way back does to the ACKs themselves.

    Each run of ACKs is held against the recent mean, in ticks of the receiver's clock and give or take one.
    """
    ticks, size = ahead_of(packet.tsval, past.stamp), past.stamp_bytes + packet.length
    expected = size * past.mean_ticks / max(past.mean_bytes, 1.0)
    if past.ack_rate < 0 or ticks < 0 or not past.stamp:
        past.stamp, past.stamp_bytes = packet.tsval, 0.0
        return
    if expected < 1.5 and ticks < 3:
        past.stamp_bytes = size
        return
    past.stamp, past.stamp_bytes = packet.tsval, 0.0
    if past.mean_bytes > 8 * mss and expected > 0:
        off = (abs(ticks - expected) - 1) / expected
        now.stamped_bytes += size
        now.stamp_even += size * (off < 0.03)
        now.stamp_early += size * (off > 0.1 and ticks < expected)
        now.stamp_off += size * min(max(off, 0.0), 1.0)
        now.stamp_error += size * min(abs(ticks - expected), 3.0)
        now.stamp_blur += size / max(expected, 1.0)
    # One long gap must not spoil the mean for the runs after it.
    past.mean_ticks = 0.9 * past.mean_ticks + (min(ticks, 3 * expected + 3) if past.mean_ticks else ticks)
    past.mean_bytes = 0.9 * past.mean_bytes + size


@helper
def _time_round_trip(now: Record, past: Record, rtt: float, gap: float) -> None:
    if past.ack_rate >= 0:
        now.rtt_change += min(abs(rtt - past.rtt), 4 * max(gap, past.ack_gap))
    past.rtt = rtt
    past.round_low_rtt = min(past.round_low_rtt, rtt)
    past.round_high_rtt = max(past.round_high_rtt, rtt)
    if past.events == 0 and now.start_samples < _START_SAMPLES:
        now.start_samples += 1
        now.start_sum += rtt
        now.start_squares += rtt * rtt
        now.start_top = max(now.start_top, rtt)


@helper
def _acknowledgement(now: Record, past: Record, packet: Record, mss: float) -> None:
    time, gap = packet.time, packet.time - past.ack_time
    now.top_window = max(now.top_window, packet.window)
    now.window_updates += packet.flags & WINDOW_UPDATE != 0
    past.ack_opened = packet.flags & WINDOW_UPDATE != 0 or past.window - past.outstanding < mss
    if packet.flags & ECE and past.ack >= past.recover:
        now.marks += 1
        past.round_lossy = 1.0
        _congestion_event(now, past, time)
    if packet.length <= 0:
        if past.outstanding <= 0:
            past.ack_time, past.answer_time = time, -1.0
        return
    now.acks += 1
    now.edge_held += packet.ack > past.ack and packet.ack + packet.window < past.ack + past.window + 0.5 * mss
    if past.answer_time >= 0:
        now.answered += 1
        now.answer_delay += (past.answer_time - past.ack_time) / max(gap, 1e-7)
    if packet.rtt > 0:
        _time_round_trip(now, past, packet.rtt, gap)
    if packet.tsval:
        _stamp(now, past, packet, mss)
    _end_span(now, past, gap, mss)
    _space(now, past, packet.length, gap)
    past.ack_gap += 0.06 * (min(gap, past.rtt) - past.ack_gap)
    past.round_silence = max(past.round_silence, gap)
    past.delivered += packet.length
    past.ack_time, past.answer_time, past.ack = time, -1.0, packet.ack
    if packet.ack + packet.sacked > past.round_mark and time > past.round_start:
        _end_round(now, past, time, mss)


@helper
def _believable(window: float, largest: float, flow: Record) -> float:
    """A guessed scale is only as large as the flight proves. A window that was always tiny is such a guess."""
    least = _LEAST_GUESSED_SEGMENTS * flow.mss
    return 4.0 * least if flow.scale_source != ANNOUNCED and window > 0 and largest < least else window


@helper
def _hand_over(values: Array, out: Array, row: int) -> None:
    for column in range(len(values)):
        out[row, column] = values[column]
    for column in range(_ADDITIVE):
        values[column] = 0.0


@kernel
def walk(flows: Array, packets: Array, slices: Array, state: tuple[Array, ...], out: Array) -> None:
    """Fill `out`, a row for each of `slices`. `state` has each slot's records, and the same as numbers."""
    tallies, memories, tally_values, memory_values = state
    for flow in flows:
        now, past, values = tallies[flow.slot], memories[flow.slot], tally_values[flow.slot]
        if flow.first:
            for column in range(len(values)):
                values[column] = 0.0
            for column in range(memory_values.shape[1]):
                memory_values[flow.slot, column] = 0.0
        mss, row = float(flow.mss), flow.slices_begin
        for index in range(flow.packets_begin, flow.packets_stop):
            packet = packets[index]
            if not past.started:
                if not packet.flags & DATA:
                    continue
                past.time = past.data_time = past.ack_time = past.span_start = past.burst_start = packet.time
                past.rtt = flow.min_rtt if 0 < flow.min_rtt < np.inf else 0.0
                past.started, past.highest, past.window = 1.0, packet.seq, packet.window
                past.ack = past.recover = packet.ack
                _start_round(past, packet.time)
            timed_out = packet.flags & RETRANSMITTED != 0 and (
                packet.time - past.time > max(_SHORTEST_TIMEOUT, 1.2 * past.rtt)
            )
            while row < flow.slices_stop and slices[row].index < packet.slice:
                _pass_time(now, past, slices[row].end, timed_out, mss)
                _hand_over(values, out, row)
                row += 1
            _pass_time(now, past, packet.time, timed_out, mss)
            if packet.flags & DATA:
                _data(now, past, packet, mss)
            elif packet.flags & (FROM_SENDER | SYN | RST | ACK) == ACK:
                _acknowledgement(now, past, packet, mss)
            past.ack, past.window = packet.ack, _believable(packet.window, now.top_window, flow)
            past.outstanding, past.flight = packet.outstanding, packet.outstanding - packet.sacked
        if row < flow.slices_stop:  # the flow has ended
            _hand_over(values, out, row)
