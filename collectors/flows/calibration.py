"""What a flow's first packets say about it: its MSS, its window scale, and where it was captured."""

import numpy as np

from ...core.compiled import helper, kernel
from ..captures.segments import COPY, HAS_TIMESTAMP, OPTIONS_CUT, REVERSE, ahead_of
from ..records import (
    ACK,
    ANNOUNCED,
    AT_LEAST,
    AT_RECEIVER,
    AT_SENDER,
    BETWEEN,
    INFERRED,
    PSH,
    RST,
    SYN,
    UNPLACED,
    Array,
    Record,
)
from .connections import CHUNK_SEGMENTS

_ETHERNET_FRAME = 1514
_LARGEST_MSS = 9216  # unless announced: a jumbo frame
_SMALLEST_USUAL_MSS = 1200  # IPv6's least MTU, less headers
_TICKS = (1e-6, 1e-3, 4e-3, 1e-2)  # of the usual timestamp clocks
_SAME_HOST = 1e-3  # seconds within which a host answers


@helper
def _is_data(segment: Record, way: int) -> bool:
    return bool(segment.flags & (REVERSE | COPY | RST) == way and segment.length > 0)


@helper
def _is_ack(segment: Record, way: int) -> bool:
    return bool(segment.flags & (REVERSE | COPY | RST | ACK) == (way ^ REVERSE) | ACK)


@helper
def _multiples(segments: Array, begin: int, stop: int, way: int, size: int) -> int:
    count = 0
    for index in range(begin, stop):
        count += _is_data(segments[index], way) and segments[index].length % size == 0
    return count


@helper
def _find_mss(segments: Array, begin: int, stop: int, way: int, announced: int, flow: Record) -> None:
    """A packet without PSH does not end a write, so it holds whole segments. So do most large ones."""
    usual = votes = packets = 0
    flow.overhead = 255
    for index in range(begin, stop):
        segment = segments[index]
        if _is_data(segment, way):
            packets += 1
            flow.overhead = min(flow.overhead, segment.overhead)
            if not segment.flags & PSH or segment.length >= _SMALLEST_USUAL_MSS:
                usual = usual if votes else segment.length  # Boyer and Moore's majority vote
                votes += 1 if segment.length == usual else -1
    # The announced MSS leaves out the options, whose size is what the headers have beyond their least.
    options = 12 if flow.timestamps else 0
    likely = max(announced - options, 1) if announced else max(_ETHERNET_FRAME - flow.overhead, 1)
    flow.mss, flow.mss_known = likely, announced > 0
    if not usual:
        return
    support = _multiples(segments, begin, stop, way, likely)
    if usual % likely == 0 or 4 * support > packets:
        flow.mss_known = True
        return
    # The path may allow less than was announced; or the packets are super-packets, or jumbo frames.
    largest = likely if announced else _LARGEST_MSS
    for parts in range(usual // largest or 1, min(usual // _SMALLEST_USUAL_MSS or 1, 64) + 1):
        size = usual // parts
        if usual % parts == 0 and size <= largest:
            count = _multiples(segments, begin, stop, way, size)
            if count > max(support + support // 8, 2):
                flow.mss, flow.mss_known, support = size, True, count


@helper
def _find_scale(segments: Array, begin: int, stop: int, way: int, votes: Array, flow: Record) -> None:
    """While data goes unread the window's edge stands still, so the window falls by what is acknowledged."""
    for scale in range(15):
        votes[scale] = 0
    falls, before = 0, -1
    for index in range(begin, stop):
        segment = segments[index]
        if not _is_ack(segment, way) or segment.flags & SYN:
            continue
        if before >= 0:
            fall = np.int64(segments[before].window) - np.int64(segment.window)
            advance = ahead_of(segment.ack, segments[before].ack)
            if fall > 1 and advance > 0:
                falls += 1
                for scale in range(15):
                    votes[scale] += advance >> scale == fall
        before = index
    flow.window_scale, flow.scale_source = 0, AT_LEAST
    for scale in range(15):
        if votes[scale] >= 4 and 2 * votes[scale] > falls:
            flow.window_scale, flow.scale_source = scale, INFERRED


@helper
def _downstream_loop(segments: Array, begin: int, stop: int, way: int) -> tuple[float, bool]:
    """The least time from data to its ACK, and whether many packets were ever seen unacknowledged."""
    least, data, deep = np.inf, begin, False
    for index in range(begin, stop):
        if _is_ack(segments[index], way):
            while data < index:
                sent = segments[data]
                if _is_data(sent, way):
                    beyond = ahead_of(sent.seq + sent.length, segments[index].ack)
                    if beyond > 0:
                        break
                    if beyond == 0:
                        least = min(least, (segments[index].time - sent.time) * 1e-9)
                        deep |= index - data > 16 and least > 2e-5
                data += 1
    return least, deep


@helper
def _upstream_loop(
    segments: Array, begin: int, stop: int, way: int, margin: float
) -> tuple[float, bool, float]:
    """From the timestamps that data echoes: the least time from an ACK to its echo, whether data often passes
    that was sent before ACKs of `margin` ago arrived, and the tick of the sender's clock (0 if unknown)."""
    least, packets, stale = np.inf, 0, 0
    echoed = newer = begin
    first = first_ack = last = last_ack = -1
    for index in range(begin, stop):
        segment = segments[index]
        if not (_is_data(segment, way) and segment.flags & HAS_TIMESTAMP):
            continue
        while newer < index and not (
            _is_ack(segments[newer], way) and ahead_of(segments[newer].tsval, segment.tsecr) > 0
        ):
            newer += 1
        packets += 1
        stale += (segment.time - segments[newer].time) * 1e-9 > margin
        while echoed < newer and not (
            _is_ack(segments[echoed], way) and ahead_of(segments[echoed].tsval, segment.tsecr) >= 0
        ):
            echoed += 1
        if echoed < newer and echoed != last_ack:
            least = min(least, (segment.time - segments[echoed].time) * 1e-9)
            last, last_ack = index, echoed
            if first < 0:
                first, first_ack = index, echoed
    if first == last:
        return np.inf, False, 0.0
    tick, ticks = 0.0, ahead_of(segments[last].tsval, segments[first].tsval)
    # The ACKs' times are free of the queue, and the data's of the sender's idling.
    for span in (
        segments[last].time - segments[first].time,
        segments[last_ack].time - segments[first_ack].time,
    ):
        for usual in _TICKS:
            if ticks >= 5 and 0.7 < span * 1e-9 / ticks / usual < 1.4:
                tick = usual
    return least, 4 * stale > packets, tick


@helper
def _handshake_loops(own: Record, other: Record, flow: Record) -> tuple[float, float]:
    """The times from the capture point to the sender and back, and to the receiver and back."""
    sends_first = own.syn_flags & (SYN | ACK) == SYN or other.syn_flags & ACK != 0
    client, server = (own, other) if sends_first else (other, own)
    to_server = to_client = np.nan
    if client.syn_flags and server.syn_flags:
        to_server = (server.syn_time - client.syn_time) * 1e-9
    if client.answered and client.answer_time >= 0:
        if server.syn_flags:
            to_client = (client.answer_time - server.syn_time) * 1e-9
        if client.syn_flags:
            flow.handshake_rtt = (client.answer_time - client.syn_time) * 1e-9
    return (to_client, to_server) if sends_first else (to_server, to_client)


@helper
def _place(
    segments: Array, begin: int, stop: int, way: int, own: Record, other: Record, flow: Record, view: Record
) -> None:
    up, down = _handshake_loops(own, other, flow)
    least, deep = _downstream_loop(segments, begin, stop, way)
    down = down if 0 <= down < least else least
    if not other.packets or down == np.inf:
        return
    echo, stale, view.tick = np.inf, False, 0.0
    if flow.timestamps:
        echo, stale, view.tick = _upstream_loop(segments, begin, stop, way, max(2 * _SAME_HOST, down / 10))
    if up >= 0 or stale:
        up = up if 0 <= up < echo else echo
    elif down > _SAME_HOST or deep or echo < _SAME_HOST:
        up = 0.0
    else:  # ACKs come at once, and nothing tells how far away the sender is
        return
    if not stale and (up < 0.05 * down or up < min(down, _SAME_HOST / 2)):
        flow.capture_point, flow.upstream_rtt, flow.rtt_known = AT_SENDER, 0.0, True
        return
    flow.capture_point = AT_RECEIVER if down < 0.1 * up else BETWEEN
    flow.upstream_rtt = view.shift = up
    view.shifted = True
    view.by_echo = echo < np.inf
    flow.rtt_known = view.by_echo


@helper
def _open(chunk: Record, direction: int, sides: Array, pair: int, flow: Record) -> None:
    flow.id, flow.slot = 2 * chunk.id + direction, 2 * chunk.slot + direction
    flow.origin_ns = sides[pair].origin
    for half in range(2):
        flow.sender[half] = chunk.key[2 * direction + half]
        flow.receiver[half] = chunk.key[2 - 2 * direction + half]
    flow.sender_port = chunk.key[4] >> 16 * (1 - direction) & 0xFFFF
    flow.receiver_port = chunk.key[4] >> 16 * direction & 0xFFFF
    flow.min_rtt = flow.handshake_rtt = flow.upstream_rtt = flow.capacity = np.nan
    flow.capture_point = UNPLACED


@kernel
def calibrate(
    chunks: Array, segments: Array, sides: Array, rows: Array, flows: Array, views: Array, votes: Array
) -> None:
    """Start the flows of `rows` (twice a chunk's number, plus the direction), or bring them up to date."""
    for index in range(len(rows)):
        flow, view, row = flows[index], views[index], rows[index]
        chunk, own, other, way = chunks[row >> 1], sides[row], sides[row ^ 1], REVERSE * (row & 1)
        flow.first, flow.last = flow.mss == 0, chunk.last
        flow.payload_bytes, flow.duplicate_packets = own.payload, own.copies
        flow.clock_steps = sides[row & -2].steps
        view.way, view.segments_begin, view.segments_stop = way, chunk.begin, chunk.stop
        if flow.mss_known and (flow.capture_point != UNPLACED or not other.packets):
            continue
        data = chunk.begin
        while data < chunk.stop and not _is_data(segments[data], way):
            data += 1
        begin = max(chunk.begin, data - CHUNK_SEGMENTS // 8)
        stop = min(chunk.stop, begin + CHUNK_SEGMENTS)
        if flow.first:
            _open(chunk, row & 1, sides, row & -2, flow)
            flow.handshake = own.syn_flags != 0 and other.syn_flags != 0
            flow.timestamps = own.stamped
            flow.first_seq = own.isn + 1 & 0xFFFFFFFF if own.syn_flags else segments[data].seq
            view.base, view.window, view.least_small_rtt = flow.first_seq, -1, np.inf
            if (own.syn_flags and not own.syn_flags & OPTIONS_CUT and own.scale < 0) or (
                other.syn_flags and not other.syn_flags & OPTIONS_CUT and other.scale < 0
            ):
                flow.window_scale, flow.scale_source = 0, ANNOUNCED  # it takes both to agree on scaling
            elif other.syn_flags and other.scale >= 0:
                flow.window_scale, flow.scale_source = other.scale, ANNOUNCED
            else:
                _find_scale(segments, begin, stop, way, votes, flow)
        if data == chunk.stop:
            continue
        if not flow.mss_known:
            announced = min(own.mss or other.mss, other.mss or own.mss)
            _find_mss(segments, begin, stop, way, int(announced), flow)
        if flow.capture_point == UNPLACED:
            _place(segments, begin, stop, way, own, other, flow, view)
