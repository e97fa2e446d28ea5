"""One walk over a flow's packets: Isolate cuts it into pieces, and the sums behind the scores are taken."""

import numpy as np

from ..core.compiled import helper, kernel
from . import capacity
from .periods import PIECE_FIELDS
from .records import (
    APPLICATION,
    BULK,
    DATA,
    DELIVERED_BYTES,
    FROM_SENDER,
    NEW_BYTES,
    RESENT_BYTES,
    RETRANSMITTED,
    ROUND_RTT,
    ROUND_RTT_SECONDS,
    ROUND_SECONDS,
    ROUND_SILENCE,
    RTT_SAMPLES,
    RTT_SUM,
    SECONDS,
    SEGMENTS,
    SMALL,
    SUMS,
    UNPLACED,
    WINDOW_FULL,
    WINDOW_FULL_SECONDS,
    WINDOW_SECONDS,
    WIRE_BYTES,
    Array,
    Record,
)

_FULL_RUN = 3  # full segments in a row start a transfer
_HISTORY = 10  # a transfer ends when no more than _FULL_RUN of this many packets are full
_ASSUMED_RTT = 0.1
_SHORTEST_PAUSE = 0.002

_TIMES = """now slice_start busy_until last_data smooth_rtt full_until round_start round_silence round_rtt
    last_delivery"""
_COUNTS = "slice high round_mark run history smalls"
_STATES = "started ended_small paused on_trial window_known window_full drained in_round"
METER = np.dtype(
    PIECE_FIELDS  # of the piece under way
    + [("slice_sums", "f8", SUMS)]
    + [(name, "f8") for name in _TIMES.split()]
    + [(name, "i8") for name in _COUNTS.split()]
    + capacity.SPACING
    + [(name, "?") for name in _STATES.split()],
    align=True,
)


@helper
def _pass_time(meter: Record, until: float) -> None:
    """The window counts as full for a round trip after it was, since a paced or offloading sender
    reaches its edge only once a round."""
    if meter.window_known:
        meter.slice_sums[WINDOW_SECONDS] += until - meter.now
        full_until = until if meter.window_full else min(until, meter.full_until)
        meter.slice_sums[WINDOW_FULL_SECONDS] += max(full_until - meter.now, 0.0)
    meter.now = until


@helper
def _end_slice(meter: Record, flow: Record, slices: Array) -> None:
    ended = slices[flow.slices_stop]
    ended.flow, ended.index, ended.start, ended.end = flow.id, meter.slice, meter.slice_start, meter.now
    meter.slice_sums[SECONDS] = meter.now - meter.slice_start
    for column in range(SUMS):
        ended.sums[column] = meter.slice_sums[column]
        meter.sums[column] += meter.slice_sums[column]
        meter.slice_sums[column] = 0.0
    meter.slice, meter.slice_start = meter.slice + 1, meter.now
    flow.slices_stop += 1


@helper
def _end_piece(meter: Record, flow: Record, piece: Record) -> None:
    piece.flow, piece.kind, piece.scale = flow.id, meter.kind, meter.scale
    piece.first_slice, piece.stop_slice = meter.first_slice, meter.slice
    piece.start, piece.end, piece.busy_end = meter.start, meter.now, meter.busy_until
    for column in range(SUMS):
        piece.sums[column] = meter.sums[column]
        meter.sums[column] = 0.0
    meter.first_slice, meter.start = meter.slice, meter.now


@helper
def _pause_start(meter: Record, rtt: float) -> float:
    """When silence comes to mean that the application had nothing to send: half a round trip after a small
    packet, or after everything was acknowledged."""
    if meter.kind == APPLICATION or meter.window_full or not (meter.ended_small or meter.drained):
        return np.inf
    since: float = meter.last_data if meter.ended_small else meter.last_delivery
    return max(since + max(rtt / 2, _SHORTEST_PAUSE), meter.now)


@helper
def _isolate(packet: Record, meter: Record, segments: int) -> int:
    """The kind of piece that this data packet belongs to."""
    paused, meter.paused = meter.paused, False
    meter.last_data = packet.time
    if packet.flags & RETRANSMITTED:
        if paused and meter.ended_small and not meter.drained:  # it was waiting for a timeout
            meter.kind = BULK
        return meter.kind  # type: ignore[no-any-return]
    # A segment cut short by the receiver's window says nothing about the application.
    meter.ended_small = packet.flags & (SMALL | WINDOW_FULL) == SMALL
    full = segments - meter.ended_small
    for place in range(min(segments, _HISTORY)):
        small = meter.ended_small and place == min(segments, _HISTORY) - 1
        meter.smalls += small - (meter.history >> _HISTORY - 1 & 1)
        meter.history = (meter.history << 1 | small) & (1 << _HISTORY) - 1
    run = full + (0 if paused else meter.run)
    meter.run = 0 if meter.ended_small else run
    if meter.kind == APPLICATION:
        # After a pause the transfer starts with its first packet, and is on trial until the run is complete.
        if run < _FULL_RUN and not (paused and meter.run):
            return APPLICATION
        meter.on_trial, meter.history, meter.smalls = run < _FULL_RUN, 0, 0
        return BULK
    if meter.on_trial and (run >= _FULL_RUN or meter.ended_small):
        meter.on_trial = False
        if run < _FULL_RUN:
            meter.kind = APPLICATION
    return APPLICATION if meter.smalls >= _HISTORY - _FULL_RUN else meter.kind


@helper
def _add_data(packet: Record, meter: Record, flow: Record, segments: int) -> None:
    new = max(packet.seq + packet.length - meter.high, 0)
    meter.high += new
    sums = meter.slice_sums
    sums[SEGMENTS] += segments
    sums[NEW_BYTES] += new
    sums[WIRE_BYTES] += new + flow.overhead * (segments if new == packet.length else np.ceil(new / flow.mss))
    if packet.flags & RETRANSMITTED:
        sums[RESENT_BYTES] += max(packet.length - new, 0)  # `new` includes a gap that it leaps


@helper
def _add_delivery(packet: Record, meter: Record) -> None:
    """A round lasts until the receiver reports data that was sent after its start."""
    sums = meter.slice_sums
    sums[DELIVERED_BYTES] += packet.length
    meter.round_silence = max(meter.round_silence, packet.time - meter.last_delivery)
    meter.last_delivery = packet.time
    if not meter.in_round or packet.ack + packet.sacked > meter.round_mark:
        if meter.in_round:
            length = packet.time - meter.round_start
            sums[ROUND_SECONDS] += length
            sums[ROUND_SILENCE] += meter.round_silence
            if meter.round_rtt < np.inf:
                sums[ROUND_RTT_SECONDS] += length
                sums[ROUND_RTT] += meter.round_rtt * length
        meter.in_round, meter.round_start, meter.round_mark = True, packet.time, packet.seq
        meter.round_silence, meter.round_rtt = 0.0, np.inf
    if packet.rtt > 0:
        sums[RTT_SAMPLES] += 1
        sums[RTT_SUM] += packet.rtt
        meter.round_rtt = min(meter.round_rtt, packet.rtt)
        meter.smooth_rtt += (packet.rtt - meter.smooth_rtt) / (8 if meter.smooth_rtt else 1)


@kernel
def measure(
    packets: Array,
    flows: Array,
    meters: Array,
    histograms: Array,
    slice_seconds: float,
    slices: Array,
    pieces: Array,
) -> tuple[int, int]:
    """Write the slices and pieces that end in these chunks, and return how many of each."""
    slice_count = piece_count = 0
    for row in range(len(flows)):
        flow, meter = flows[row], meters[row]
        flow.slices_begin = flow.slices_stop = slice_count
        if meter.scale != flow.window_scale:  # the window was wider than it seemed
            meter.scale = flow.window_scale
            meter.sums[WINDOW_FULL_SECONDS] = meter.slice_sums[WINDOW_FULL_SECONDS] = 0.0
        first_rtt = flow.handshake_rtt if flow.handshake_rtt > 0 else _ASSUMED_RTT
        for index in range(flow.packets_begin, flow.packets_stop):
            packet = packets[index]
            is_data = packet.flags & DATA != 0
            if not meter.started:
                packet.slice = 0
                if not is_data:
                    continue
                meter.started = meter.paused = True
                meter.now = meter.start = meter.slice_start = packet.time
                meter.kind, meter.high = APPLICATION, packet.seq
            rtt = meter.smooth_rtt or first_rtt
            pause = _pause_start(meter, rtt)
            if pause < packet.time:
                _pass_time(meter, pause)
                _end_slice(meter, flow, slices)
                _end_piece(meter, flow, pieces[piece_count])
                piece_count += 1
                meter.kind, meter.paused, meter.on_trial, meter.in_round = APPLICATION, True, False, False
            _pass_time(meter, packet.time)
            kind, segments = meter.kind, 1
            if is_data:
                if packet.length > flow.mss:
                    segments = (packet.length + flow.mss - 1) // flow.mss
                meter.paused |= (
                    kind == APPLICATION and packet.time - meter.last_data > rtt / 2 and meter.drained
                )
                kind = _isolate(packet, meter, segments)
            changed = kind != meter.kind and (meter.slice > 0 or meter.slice_sums[SEGMENTS] > 0)
            if changed or packet.time - meter.slice_start >= slice_seconds:
                _end_slice(meter, flow, slices)
            if changed:
                _end_piece(meter, flow, pieces[piece_count])
                piece_count += 1
                meter.in_round = False
            meter.kind, packet.slice = kind, meter.slice
            if is_data:
                _add_data(packet, meter, flow, segments)
            elif packet.length and not packet.flags & FROM_SENDER:
                _add_delivery(packet, meter)
            if is_data or not packet.flags & FROM_SENDER:
                capacity.sample(packet, meter, flow, histograms)
                if packet.length:
                    meter.busy_until = packet.time
            meter.window_known = packet.window >= 0 and flow.capture_point != UNPLACED
            meter.drained = packet.outstanding == 0
            meter.window_full = packet.flags & WINDOW_FULL != 0
            if meter.window_full:
                meter.full_until = packet.time + rtt
        if flow.last and meter.started:
            _end_slice(meter, flow, slices)
            _end_piece(meter, flow, pieces[piece_count])
            piece_count += 1
        slice_count = flow.slices_stop
        if meter.samples > (1 if flow.last else meter.samples_used * 1.25) and flow.ack_packets:
            flow.capacity, meter.samples_used = capacity.estimate(meter, flow, histograms), meter.samples
        if flow.last and meter.samples:
            capacity.forget(meter, histograms, flow.slot)
    return slice_count, piece_count
