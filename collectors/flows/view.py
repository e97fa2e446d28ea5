"""Replaying a flow's packets in the order and at the times that its sender saw them.

Away from the sender, an ACK passes before the sender has it and data passes after it was sent, later still
when it has queued. So ACKs wait here, delayed by the loop to the sender, until data shows that they have
arrived; and data is dated by the timestamp that it carries and the one that it echoes.
"""

import numpy as np

from ...core.compiled import helper, kernel
from ..captures.segments import COPY, HAS_TIMESTAMP, REVERSE, WIRE_FLAGS, ahead_of
from ..records import (
    ACK,
    AFTER_GAP,
    ANNOUNCED,
    AT_LEAST,
    DATA,
    DSACK,
    DUPLICATE_ACK,
    FIN,
    FROM_SENDER,
    INFERRED,
    PROBE,
    RETRANSMITTED,
    RST,
    SACK,
    SMALL,
    SYN,
    UNPLACED,
    WINDOW_FULL,
    WINDOW_UPDATE,
    Array,
    Record,
)
from . import scoreboard

MAX_UNACKNOWLEDGED = 1 << 18  # packets of one flow; older ones give no RTT sample
_MAX_WINDOW = 1 << 30
_LONGEST_QUEUE = 10.0  # seconds for which an ACK waits for the data that it released
_FINE_TICK = 1e-3

_INTEGERS = """way segments_begin segments_stop sends_begin sends_stop acks_begin acks_stop base high ack sacked
    guessed window raw_window widest_raw_window echoed wire_ack wire_window ticks tsval near beyond near_rounds"""
VIEW = np.dtype(
    [(name, "i8") for name in _INTEGERS.split()]
    + [(name, "f8") for name in ("now", "shift", "tick", "epoch", "least_small_rtt", "near_time")]
    + [(name, "?") for name in ("shifted", "by_echo", "has_echo", "has_epoch", "has_sack", "has_full_rtt")],
    align=True,
)


@helper
def _emit(packet: Record, segment: Record, view: Record, flow: Record, flags: int) -> None:
    outstanding = min(max(view.high - view.ack, 0), _MAX_WINDOW)
    # A sender waits for room for a whole segment, or for several if it offloads.
    if view.window >= 0 and view.window - outstanding < max(min(3 * flow.mss, view.window >> 2), flow.mss):
        flags |= WINDOW_FULL
    packet.time, packet.seen, packet.number = view.now, segment.time * 1e-9, segment.number
    packet.ack, packet.window, packet.outstanding = view.ack, view.window, outstanding
    packet.sacked = min(view.sacked + view.guessed, outstanding)
    packet.flags, packet.tsval = segment.flags & WIRE_FLAGS | flags, segment.tsval


@helper
def _note_rtt(rtt: float, size: int, view: Record, flow: Record) -> None:
    """A small packet crosses a slow link sooner, so it sets the least RTT only where there is no other."""
    if 2 * size < flow.mss:
        if not view.has_full_rtt:
            flow.min_rtt = view.least_small_rtt = min(view.least_small_rtt, rtt)
    elif not view.has_full_rtt or rtt < flow.min_rtt:
        flow.min_rtt, view.has_full_rtt = rtt, True


@helper
def _take_ack(packet: Record, segment: Record, sends: Array, view: Record, flow: Record) -> None:
    view.now = max(view.now, segment.time * 1e-9 + view.shift)
    if segment.flags & HAS_TIMESTAMP:
        view.echoed, view.has_echo = segment.tsval, True
    packet.seq, packet.length, packet.rtt = view.high, 0, np.nan
    packet.sack_begin = packet.sack_stop = flags = 0
    ack = view.high + ahead_of(segment.ack, view.base + view.high)
    ack -= ack == view.high + 1  # a FIN is not data
    if (
        view.window < 0 and ack < 0 and segment.flags & (ACK | RST) == ACK
    ):  # the capture began with data under way
        view.ack = ack
    if segment.flags & (ACK | RST) == ACK and view.ack <= ack <= view.high + _MAX_WINDOW:
        flow.ack_packets += 1
        before, edge = view.ack + view.sacked + view.guessed, view.ack + view.window
        advance, view.ack = ack - view.ack, ack
        timed = scoreboard.acknowledge(sends, view, flow, ack)
        if segment.flags & SYN:
            view.window = segment.window
        else:
            flow.zero_windows += segment.window == 0 and view.window != 0
            view.raw_window = segment.window
            view.widest_raw_window = max(view.widest_raw_window, view.raw_window)
            view.window = view.raw_window << flow.window_scale
        for block in range(2 if segment.sack[0] != segment.sack[1] else 0):
            begin = ahead_of(segment.sack[2 * block], view.base + ack)
            size = ahead_of(segment.sack[2 * block + 1], segment.sack[2 * block])
            if not block:
                packet.sack_begin, packet.sack_stop, view.has_sack = begin, begin + size, True
                inside = (
                    ahead_of(segment.sack[0], segment.sack[2])
                    >= 0
                    >= ahead_of(segment.sack[1], segment.sack[3])
                )
                if begin < 0 or (inside and segment.sack[2] != segment.sack[3]):  # RFC 2883
                    flags |= DSACK
                    flow.dsacks += 1
                    continue
            if size > 0:
                flags |= SACK
                timed = max(timed, scoreboard.select(sends, view, ack + begin, ack + begin + size))
        if advance or view.has_sack:
            view.guessed = 0 if view.has_sack else max(view.guessed - max(advance - flow.mss, 0), 0)
        if not (advance or segment.length or segment.flags & (SYN | FIN)):
            if not flags and ack + view.window != edge:
                flags |= WINDOW_UPDATE
            elif view.high > ack:
                flags |= DUPLICATE_ACK
                if not view.has_sack:  # it stands for one segment that arrived
                    view.guessed += flow.mss
        view.guessed = min(view.guessed, max(view.high - ack - flow.mss, 0))
        packet.length = min(max(ack + view.sacked + view.guessed - before, 0), _MAX_WINDOW)
        if timed >= 0 and flow.capture_point != UNPLACED and view.now > sends[timed].time:
            packet.rtt = view.now - sends[timed].time
            _note_rtt(view.now - sends[timed].time, sends[timed].stop - sends[timed].begin, view, flow)
    _emit(packet, segment, view, flow, flags)


@helper
def _infer_scale(view: Record, flow: Record) -> None:
    """A sender stays within the window, which bounds the scale; one that keeps stopping at the edge shows it."""
    outstanding, widest = view.high - view.ack, view.widest_raw_window
    room = view.window - outstanding
    view.beyond += room < 0
    if 0 <= room < 3 * flow.mss:
        view.near += 1
        if view.now > view.near_time + flow.min_rtt:
            view.near_rounds, view.near_time = view.near_rounds + 1, view.now
    # Now and then it seems to overstep, because the capture missed an ACK.
    while flow.window_scale < 14 and (
        outstanding > 1.5 * (widest << flow.window_scale) + 2 * flow.mss
        or widest << flow.window_scale < flow.mss // 2
        or view.beyond > 20 + view.near
    ):
        flow.window_scale += 1
        view.window = view.raw_window << flow.window_scale
        view.near = view.beyond = view.near_rounds = 0
    flow.scale_source = INFERRED if view.near_rounds >= 8 and 2 * view.beyond < view.near else AT_LEAST


@helper
def _take_sent(
    packet: Record, segment: Record, sends: Array, view: Record, flow: Record, guess: bool
) -> None:
    step = ahead_of(segment.seq + (1 if segment.flags & SYN else 0), view.base + view.high)
    length = 0 if segment.flags & RST else np.int64(segment.length)
    if length and abs(step) > _MAX_WINDOW:  # no window is so wide: the numbering has started afresh
        view.base, step = view.base + step, 0
    begin, flags = view.high + step, FROM_SENDER
    stop = begin + length
    if (
        length <= 1
        and not segment.flags & (SYN | FIN | RST)
        and ((step == -1 and view.ack >= view.high) or view.window == 0 or not length)
    ):
        flags |= PROBE
    elif length:
        flags |= DATA
        flow.data_packets += 1
        if length != flow.mss and length % flow.mss:
            flags |= SMALL
        if step < 0:
            flags |= scoreboard.repeat(sends, view, flow, segment, begin, segment.time * 1e-9)
            if flags & RETRANSMITTED:
                flow.retransmitted_packets += 1
                flow.retransmitted_bytes += min(length, -step)
            else:
                flow.reordered_packets += 1
        elif step > 0:
            flags |= AFTER_GAP
            known = max(view.high, min(view.ack, begin))
            flow.missed_bytes += known - view.high
            if known < begin:
                scoreboard.append(sends, view, segment, known, begin, segment.time * 1e-9, True)
        if stop > view.high:
            if stop > view.ack:
                scoreboard.append(sends, view, segment, max(begin, view.high), stop, view.now, False)
            view.high = stop
            if guess and view.widest_raw_window:
                _infer_scale(view, flow)
    packet.seq, packet.length, packet.rtt = begin, length, np.nan
    packet.sack_begin = packet.sack_stop = 0
    _emit(packet, segment, view, flow, flags)


@helper
def _by_own_clock(segment: Record, view: Record) -> float:
    """When a packet was sent, going by its timestamp. It cannot have been before the ACK that it echoes."""
    seen: float = segment.time * 1e-9
    if not view.tick:
        return seen
    view.ticks += ahead_of(segment.tsval, view.tsval) if view.has_epoch else 0
    view.tsval = segment.tsval
    reading = view.ticks * view.tick
    earliest = view.now - reading - view.tick
    view.epoch = min(
        max(view.epoch, earliest) if view.has_epoch else earliest, seen + view.shift / 4 - reading
    )
    view.has_epoch = True
    start = view.epoch + reading
    return seen if start <= seen <= start + view.tick else start + max(view.tick - _FINE_TICK, 0.0) / 2


@helper
def _has_arrived(ack: Record, segment: Record, sent: float, view: Record, flow: Record) -> bool:
    """Whether the sender had `ack` when it sent `segment`. `sent` is NaN while only the echo is to decide."""
    by_echo = view.by_echo and segment.flags & ack.flags & HAS_TIMESTAMP != 0
    if by_echo:
        age = ahead_of(segment.tsecr, ack.tsval)
        if age or not view.has_echo or view.echoed != ack.tsval:
            return age >= 0
    if np.isnan(sent):
        return False
    outside = ahead_of(segment.seq + segment.length, view.base + view.ack) > view.window >= 0
    needed = outside and segment.length > 1 and (by_echo or flow.scale_source == ANNOUNCED)
    return bool(needed or ack.time * 1e-9 + view.shift <= sent)


@helper
def _move(entries: Array, begin: int, stop: int, top: int) -> tuple[int, int]:
    for index in range(stop - begin):
        entries[top + index] = entries[begin + index]
    return top, top + stop - begin


@kernel
def replay(
    segments: Array,
    flows: Array,
    views: Array,
    packets: Array,
    sends: Array,
    sends_top: int,
    acks: Array,
    acks_top: int,
) -> tuple[int, int, int]:
    """Write each flow's packets. Returns their number, and the new tops of the two shelves."""
    count = 0
    for row in range(len(flows)):
        flow, view = flows[row], views[row]
        view.sends_begin, view.sends_stop = _move(sends, view.sends_begin, view.sends_stop, sends_top)
        view.acks_begin, view.acks_stop = _move(acks, view.acks_begin, view.acks_stop, acks_top)
        flow.packets_begin = count
        guess = flow.scale_source == AT_LEAST or view.near_rounds > 0
        # One more turn at the end lets waiting ACKs out.
        for index in range(view.segments_begin, view.segments_stop + 1):
            ended = index == view.segments_stop
            if ended and view.acks_begin == view.acks_stop:
                break
            segment = acks[view.acks_stop - 1] if ended else segments[index]
            own = not ended and segment.flags & REVERSE == view.way
            if not ended:
                plain = not segment.flags & (SYN | FIN | RST)
                if segment.flags & COPY:
                    continue
                if own:
                    probing = view.window == 0 and ahead_of(segment.seq, view.base + view.high) < 0
                    if plain and not segment.length and not probing:
                        continue
                else:
                    # The other direction's data mostly repeats what is known.
                    if (
                        plain
                        and segment.length
                        and segment.ack == view.wire_ack
                        and (segment.window == view.wire_window and segment.sack[0] == segment.sack[1])
                    ):
                        continue
                    view.wire_ack, view.wire_window = segment.ack, segment.window
                    acks[view.acks_stop] = segment
                    view.acks_stop += 1
            sent = np.nan if own and view.by_echo and segment.flags & HAS_TIMESTAMP else segment.time * 1e-9
            while True:
                waiting = view.acks_stop - view.acks_begin
                ack = acks[view.acks_begin if waiting else 0]
                if not waiting:
                    due = False
                elif own:
                    due = _has_arrived(ack, segment, sent, view, flow)
                else:
                    due = not view.shifted or (ended and flow.last) or waiting > MAX_UNACKNOWLEDGED
                    due |= sent - ack.time * 1e-9 > view.shift + _LONGEST_QUEUE
                if due:
                    _take_ack(packets[count], ack, sends, view, flow)
                    view.acks_begin += 1
                    count += 1
                elif np.isnan(sent):
                    # Data under way when the capture began echoes ACKs that it does not hold.
                    sent = _by_own_clock(segment, view) if view.has_echo else segment.time * 1e-9
                else:
                    if own and waiting:
                        sent = min(sent, ack.time * 1e-9 + view.shift)
                    break
            if view.acks_begin == view.acks_stop:
                view.acks_begin = view.acks_stop = acks_top
            if own:
                view.now = max(view.now, sent)
                _take_sent(packets[count], segment, sends, view, flow, guess)
                count += 1
        flow.packets_stop = count
        kept = 0 if flow.last else MAX_UNACKNOWLEDGED if flow.ack_packets else 1024
        while view.sends_stop - view.sends_begin > kept:
            view.sacked -= sends[view.sends_begin].sacked
            view.sends_begin += 1
        if flow.last:
            flow.missed_bytes += max(view.ack - view.high, 0)
        else:
            sends_top, acks_top = view.sends_stop, view.acks_stop
    return count, sends_top, acks_top
