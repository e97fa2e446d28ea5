"""Undoing what capturing did to a connection (copies of packets, steps of the clock), and noting its handshake."""

import numpy as np

from ...core.compiled import helper, kernel
from ..captures.segments import BACKWARD_STEP_NS, COPY, HAS_TIMESTAMP, OPTIONS_CUT, REVERSE, ahead_of
from ..records import ACK, RST, SYN, Array, Record
from .connections import CHUNK_SEGMENTS

# Places in the tables of packets that may be captured again much later: for trials, and for good.
SIGHTINGS = (1 << 13, 1 << 20)

_RECENT = 4
_TRIAL = 256  # packets at a connection's start that show whether it was captured twice
_COPY_NS = 1_000_000  # a mirror port's copy follows at once
_FORWARD_STEP_NS = 500_000_000

# One direction of a connection. What concerns both is kept with the first.
SIDE = np.dtype(
    [
        ("packets", "i8"),
        ("payload", "i8"),
        ("copies", "i8"),
        ("recent", "i8", _RECENT),  # fingerprints
        ("recent_time", "i8", _RECENT),
        ("twins", "i4"),
        ("tap", "i4"),  # plus 1
        ("first_tick", "i8"),
        ("first_tick_time", "i8"),
        ("tick", "i8"),
        ("tick_time", "i8"),
        ("isn", "i8"),
        ("syn_time", "i8"),
        ("syn_flags", "i4"),  # 0 until a SYN is seen
        ("mss", "i4"),
        ("scale", "i4"),
        ("doubled", "?"),
        ("stamped", "?"),
        ("has_data", "?"),
        ("answered", "?"),  # has acknowledged the other's SYN-ACK
        ("answer_time", "i8"),
        ("origin", "i8"),
        ("offset", "i8"),
        ("now", "i8"),
        ("steps", "i8"),
        ("usual_pause", "i8"),  # the longest of late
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
def _sight(sightings: Array, fingerprint: int, connection: int) -> tuple[int, int]:
    """A packet's place in the table, and its mark there, which is even."""
    mark = (fingerprint ^ fingerprint >> 31 ^ connection) * 0x2545F4914F6CDD1D
    return mark >> 40 & len(sightings) - 1, mark & -2


@helper
def _look_for_copies(segments: Array, chunk: Record, sides: Array, pair: int, sightings: Array) -> None:
    """On a router, `-i any` sees each packet come and go, with a whole queue of others in between."""
    stop = min(chunk.stop, chunk.begin + _TRIAL)
    for index in range(chunk.begin, stop):
        segment = segments[index]
        side = sides[pair + side_of(segment)]
        side.doubled |= side.tap != 0 and side.tap != segment.tap + 1
        side.tap = segment.tap + 1
        if stop - chunk.begin >= _TRIAL // 16:
            place, mark = _sight(sightings, _fingerprint(segment), ~chunk.id)
            side.twins += sightings[place] == mark  # once only, however long a run of duplicate ACKs is
            side.doubled |= side.twins >= 6
            sightings[place] = mark | (sightings[place] & -2 == mark)


@helper
def _is_copy(side: Record, segment: Record, sightings: Array, connection: int) -> bool:
    fingerprint = _fingerprint(segment)
    side.doubled |= side.tap != 0 and side.tap != segment.tap + 1
    if side.doubled:
        place, mark = _sight(sightings, fingerprint, connection)
        seen = sightings[place] == mark
        # Without an IP ID a true repetition looks the same, so each packet then has one copy at most.
        sightings[place] = 0 if seen and not segment.ip_id and 2 * side.copies < 3 * side.packets else mark
        if seen:
            return True
    for place in range(_RECENT):
        if side.recent[place] == fingerprint and abs(segment.time - side.recent_time[place]) <= _COPY_NS:
            # Without an IP ID, true duplicate ACKs look alike too.
            return bool(
                segment.ip_id
                or segment.length
                or segment.flags & SYN
                or (4 * side.copies > side.packets and not side.doubled)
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
            shortest = max(int(passed), 0)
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
def clean(chunks: Array, segments: Array, sides: Array, trials: Array, sightings: Array) -> None:
    """Mark copies, and make times count from the connection's start without ever falling."""
    for row in range(len(chunks)):
        begin, stop, pair = chunks[row].begin, chunks[row].stop, 2 * row
        both = sides[pair]
        if not both.packets + sides[pair + 1].packets:
            both.origin = both.offset = segments[begin].time
            _look_for_copies(segments, chunks[row], sides, pair, trials)
        for index in range(begin, stop):
            segment = segments[index]
            direction = side_of(segment)
            side = sides[pair + direction]
            side.payload += segment.length
            if _is_copy(side, segment, sightings, chunks[row].id):
                segment.flags |= COPY
                side.copies += 1
                continue
            side.packets += 1
            pause = segment.time - both.offset - both.now
            if not -BACKWARD_STEP_NS < pause < _FORWARD_STEP_NS:
                # Too long a guess costs one RTT sample; too short a one would spoil the least RTT.
                actual = (
                    both.usual_pause if pause < 0 else _true_pause(segments, index, stop, sides, pair, pause)
                )
                both.offset += pause - actual
                both.steps += actual != pause
                pause = actual
            both.usual_pause = max(min(pause, BACKWARD_STEP_NS), both.usual_pause - (both.usual_pause >> 4))
            segment.time = both.now = min(both.now + min(max(pause, 0), 1 << 60), 1 << 61)
            if segment.flags & HAS_TIMESTAMP:
                side.tick, side.tick_time = segment.tsval, segment.time
                if not side.stamped:
                    side.first_tick, side.first_tick_time, side.stamped = segment.tsval, segment.time, True
            side.has_data |= segment.length > 0 and not segment.flags & RST
            if segment.flags & SYN or not side.answered:
                _note_handshake(segment, side, sides[pair + 1 - direction])
