"""Undoing what capturing did to a connection (copies of packets, steps of the clock), and noting its handshake."""

import numpy as np

from ...core.compiled import helper, kernel
from ..captures.segments import COPY, HAS_TIMESTAMP, OPTIONS_CUT, REVERSE, ahead_of
from ..records import ACK, RST, SYN, Array, Record
from .connections import CHUNK_SEGMENTS

_RECENT = 4
_SPARE_TAPS = 3
_COPY_NS = 1_000_000  # a mirror port's copy follows at once
_BACKWARD_STEP_NS = 50_000_000  # less is disorder between interfaces or processors
_FORWARD_STEP_NS = 500_000_000

# One direction of a connection. What concerns both is kept with the first.
SIDE = np.dtype(
    [
        ("packets", "i8"),
        ("payload", "i8"),
        ("copies", "i8"),
        ("recent", "i8", _RECENT),  # fingerprints
        ("recent_time", "i8", _RECENT),
        ("spare_taps", "i4", _SPARE_TAPS),  # places that only see again what another has seen, plus 1
        ("tap", "i4"),
        ("first_tick", "i8"),
        ("first_tick_time", "i8"),
        ("tick", "i8"),
        ("tick_time", "i8"),
        ("isn", "i8"),
        ("syn_time", "i8"),
        ("syn_flags", "i4"),  # 0 until a SYN is seen
        ("mss", "i4"),
        ("scale", "i4"),
        ("stamped", "?"),
        ("has_data", "?"),
        ("answered", "?"),  # has acknowledged the other's SYN-ACK
        ("answer_time", "i8"),
        ("origin", "i8"),
        ("offset", "i8"),
        ("now", "i8"),
        ("steps", "i8"),
    ],
    align=True,
)


@helper
def side_of(segment: Record) -> int:
    return np.int64(segment.flags & REVERSE != 0)  # type: ignore[return-value]


@helper
def _fingerprint(segment: Record) -> int:
    numbers = np.int64(segment.seq) << 32 | np.int64(segment.ack)
    options = np.int64(segment.tsval) << 32 | np.int64(segment.sack[1] ^ segment.sack[0] << 1 & 0xFFFFFFFF)
    rest = np.int64(segment.ip_id) << 48 | np.int64(segment.window) << 32 | np.int64(segment.length) << 8
    return (numbers * 0x2545F4914F6CDD1D ^ options) * 0x2545F4914F6CDD1D ^ rest ^ segment.flags & 0xFF  # type: ignore[no-any-return]


@helper
def _is_spare(side: Record, tap: int) -> bool:
    return bool(
        (side.spare_taps[0] == tap + 1) | (side.spare_taps[1] == tap + 1) | (side.spare_taps[2] == tap + 1)
    )


@helper
def _find_spare_taps(segments: Array, begin: int, stop: int, sides: Array, pair: int) -> None:
    """On a router, `-i any` sees each packet come and go, with a whole queue of others in between."""
    searches = 32
    for index in range(begin, stop):
        segment = segments[index]
        side = sides[pair + side_of(segment)]
        if not side.tap:
            side.tap = segment.tap + 1
        if side.tap == segment.tap + 1 or _is_spare(side, np.int64(segment.tap)):
            continue
        for other in range(begin, stop):
            twin = segments[other]
            if twin.tap == segment.tap or side_of(twin) != side_of(segment):
                continue
            if _fingerprint(twin) == _fingerprint(segment) and not _is_spare(side, np.int64(twin.tap)):
                side.spare_taps[2], side.spare_taps[1] = side.spare_taps[1], side.spare_taps[0]
                side.spare_taps[0] = segments[max(index, other)].tap + 1
                side.tap = segments[min(index, other)].tap + 1
                break
        searches -= 1
        if not searches:
            return


@helper
def _is_copy(side: Record, segment: Record) -> bool:
    if _is_spare(side, np.int64(segment.tap)):
        return True
    fingerprint = _fingerprint(segment)
    for place in range(_RECENT):
        if side.recent[place] == fingerprint and abs(segment.time - side.recent_time[place]) <= _COPY_NS:
            # Without an IP ID, true duplicate ACKs look alike too.
            return bool(
                segment.ip_id or segment.length or segment.flags & SYN or 4 * side.copies > side.packets
            )
    place = side.packets & _RECENT - 1
    side.recent[place], side.recent_time[place] = fingerprint, segment.time
    return False


@helper
def _true_pause(segments: Array, index: int, stop: int, sides: Array, pair: int, pause: int) -> int:
    """How long a pause in the capture lasted. It was a step if neither host's timestamps moved with it."""
    shortest = pause
    for direction in range(2):
        side = sides[pair + direction]
        ticks = ahead_of(side.tick, side.first_tick)
        later = index
        while later < min(stop, index + CHUNK_SEGMENTS) and side_of(segments[later]) != direction:
            later += 1
        if ticks < 20 or later in (stop, index + CHUNK_SEGMENTS) or not segments[later].flags & HAS_TIMESTAMP:
            return pause
        passed = ahead_of(segments[later].tsval, side.tick) * (
            (side.tick_time - side.first_tick_time) / ticks
        )
        passed -= sides[pair].now - side.tick_time + segments[later].time - segments[index].time
        if passed > pause / 4:
            return pause
        if later == index:
            shortest = max(np.int64(passed), 0)
    return shortest


@helper
def _note_handshake(segment: Record, side: Record, other: Record) -> None:
    if segment.flags & SYN:
        # Of repeated SYNs, the last before the answer is the one that got through.
        if not (other.answered or (other.syn_flags and not segment.flags & ACK)):
            side.syn_time = segment.time
        side.isn, side.mss, side.scale = segment.seq, segment.mss, segment.scale
        side.syn_flags = segment.flags & (SYN | ACK | OPTIONS_CUT)
    elif segment.flags & (ACK | RST) == ACK and not side.answered:
        side.answered = True
        in_turn = ahead_of(segment.seq, side.isn) == 1 if side.syn_flags else True
        in_turn &= ahead_of(segment.ack, other.isn) == 1 if other.syn_flags else True
        side.answer_time = segment.time if in_turn else -1


@kernel
def clean(chunks: Array, segments: Array, sides: Array) -> None:
    """Mark copies, and make times count from the connection's start without ever falling."""
    for row in range(len(chunks)):
        begin, stop, pair = chunks[row].begin, chunks[row].stop, 2 * row
        both = sides[pair]
        if not both.packets + sides[pair + 1].packets:
            both.origin = both.offset = segments[begin].time
            _find_spare_taps(segments, begin, min(stop, begin + CHUNK_SEGMENTS), sides, pair)
        for index in range(begin, stop):
            segment = segments[index]
            direction = side_of(segment)
            side = sides[pair + direction]
            side.payload += segment.length
            if _is_copy(side, segment):
                segment.flags |= COPY
                side.copies += 1
                continue
            side.packets += 1
            pause = segment.time - both.offset - both.now
            if not -_BACKWARD_STEP_NS < pause < _FORWARD_STEP_NS:
                actual = 0 if pause < 0 else _true_pause(segments, index, stop, sides, pair, pause)
                both.offset += pause - actual
                both.steps += actual != pause
                pause = actual
            segment.time = both.now = min(both.now + min(max(pause, 0), 1 << 60), 1 << 61)
            if segment.flags & HAS_TIMESTAMP:
                side.tick, side.tick_time = segment.tsval, segment.time
                if not side.stamped:
                    side.first_tick, side.first_tick_time, side.stamped = segment.tsval, segment.time, True
            side.has_data |= segment.length > 0 and not segment.flags & RST
            if segment.flags & SYN or not side.answered:
                _note_handshake(segment, side, sides[pair + 1 - direction])
