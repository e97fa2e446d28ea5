"""A TCP segment as captured, and the parser of its header (RFC 9293, 2018 and 7323)."""

import numpy as np

from ...core.compiled import helper
from ..records import SYN, Array, Record

# These share `flags` with the first nine in `records`.
HAS_TIMESTAMP = 1 << 9
OPTIONS_CUT = 1 << 10  # by the snap length
REVERSE = 1 << 11  # runs against the connection's first packet
COPY = 1 << 12  # captured twice
WIRE_FLAGS = (1 << 9) - 1

SEGMENT = np.dtype(
    [
        ("time", "i8"),  # nanoseconds
        ("number", "i8"),
        ("seq", "u4"),
        ("ack", "u4"),
        ("tsval", "u4"),
        ("tsecr", "u4"),
        ("sack", "u4", 4),  # two blocks: what the ACK newly reports is in the first, or behind a D-SACK
        ("length", "i4"),
        ("window", "u2"),
        ("ip_id", "u2"),
        ("flags", "u2"),
        ("tap", "u2"),  # tells apart the places at which one packet can be captured
        ("mss", "u2"),
        ("scale", "i1"),
        ("overhead", "u1"),
    ],
    align=True,
)

# A row of keys is a segment's two addresses, in two halves each, and its two ports.
KEY_WORDS = 5

BACKWARD_STEP_NS = 50_000_000  # of the clock; less is disorder between interfaces or processors
MIN_HEADER = 16  # up to the window; the checksum and the rest may be cut off


@helper
def byte(data: Array, at: int) -> int:
    return np.int64(data[np.uint64(at)])  # type: ignore[return-value]  # unsigned spares a test of the sign


@helper
def be16(data: Array, at: int) -> int:
    return byte(data, at) << 8 | byte(data, at + 1)


@helper
def be32(data: Array, at: int) -> int:
    return be16(data, at) << 16 | be16(data, at + 2)


@helper
def le32(data: Array, at: int) -> int:
    return byte(data, at) | byte(data, at + 1) << 8 | byte(data, at + 2) << 16 | byte(data, at + 3) << 24


@helper
def ahead_of(later: int, earlier: int) -> int:
    """The signed distance between two 32-bit counters that wrap."""
    return np.int64(np.int32(np.int64(later) - np.int64(earlier)))  # type: ignore[return-value]


@helper
def parse_tcp(data: Array, at: int, end: int, segment: Record) -> int:
    """Fill in what the header at `at` says, and return its length. The captured bytes stop at `end`."""
    size = byte(data, at + 12) >> 4 << 2
    flags = byte(data, at + 13)
    segment.seq = be32(data, at + 4)
    segment.ack = be32(data, at + 8)
    segment.window = be16(data, at + 14)
    segment.tsval = segment.tsecr = segment.mss = 0
    segment.sack[0] = segment.sack[1] = segment.sack[2] = segment.sack[3] = 0
    segment.scale = -1
    if size > 20 and at + size > end:
        flags |= OPTIONS_CUT
    end = min(end, at + size)
    at += 20
    while at + 2 <= end:
        kind, length = byte(data, at), byte(data, at + 1)
        if kind == 1:
            at += 2 if length == 1 else 1
            continue
        if kind == 0 or length < 2:
            break
        present = min(length, end - at)
        if kind == 8 and present == 10:
            segment.tsval = be32(data, at + 2)
            segment.tsecr = be32(data, at + 6)
            flags |= HAS_TIMESTAMP
        elif kind == 5:
            for edge in range(min((present - 2) >> 3, 2) * 2):
                segment.sack[edge] = be32(data, at + 2 + 4 * edge)
        elif kind == 2 and present == 4 and flags & SYN:
            segment.mss = be16(data, at + 2)
        elif kind == 3 and present == 3 and flags & SYN:
            segment.scale = min(byte(data, at + 2), 14)
        at += length
    segment.flags = flags
    return size
