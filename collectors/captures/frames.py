"""From frames to TCP segments: through IP, its fragments and its tunnels."""

from typing import Any

import numpy as np

from ...core.compiled import helper, kernel
from ..records import CE, Array, Record
from .links import (
    CUT,
    ETHERNET,
    IP,
    IPV4,
    IPV6,
    LLC,
    MPLS,
    OTHER,
    SUBFRAMES,
    TOO_DEEP,
    open_link,
    step_link,
)
from .segments import KEY_WORDS, MIN_HEADER, SEGMENT, be16, be32, byte, parse_tcp

MAX_HEADERS = 32  # in front of TCP: tags, labels, extension headers and tunnels together

FRAME = np.dtype(
    [("time", "i8"), ("at", "i4"), ("captured", "i4"), ("length", "u4"), ("link", "u2"), ("interface", "u2")]
)

# A fragmented segment waits here for both its ends: the first has the header, and the last gives the length.
FRAGMENT_PLACES = 1024
FRAGMENTS = np.dtype([("name", "i8"), ("time", "i8"), ("size", "i8"), ("header", "i8"), ("ports", "i8")])

_PROTOCOL = 0x20000  # added to an IP protocol number, to make it a kind of header
_TCP, _UDP, _GRE, _FRAGMENT, _AUTHENTICATION = (_PROTOCOL + number for number in (6, 17, 47, 44, 51))
_EXTENSIONS = tuple(_PROTOCOL + number for number in (0, 43, 60))
_IP_IN_IP = (_PROTOCOL + 4, _PROTOCOL + 41)
_ETHERNET_HEADER = 14
_REASSEMBLY_NS = 30 * 10**9


def fragment_table() -> tuple[Array, Array]:
    return np.zeros(FRAGMENT_PLACES, FRAGMENTS), np.empty(FRAGMENT_PLACES, SEGMENT)


@helper
def _step_tunnel(data: Array, at: int, end: int, kind: int) -> tuple[int, int]:
    """Step over one header that IP carries."""
    if at + 16 > end:
        return OTHER, at
    if kind in _EXTENSIONS:
        return _PROTOCOL + byte(data, at), at + 8 + 8 * byte(data, at + 1)
    if kind == _AUTHENTICATION:
        return _PROTOCOL + byte(data, at), at + 8 + 4 * byte(data, at + 1)
    if kind in _IP_IN_IP:
        return IP, at
    if kind == _UDP:
        port = be16(data, at + 2)
        if port in (4789, 8472):  # VXLAN, on its own port and on Linux's default
            return ETHERNET, at + 16
        if port == 6081:  # Geneve
            return be16(data, at + 10), at + 16 + 4 * (byte(data, at + 8) & 0x3F)
        if port == 6635:
            return MPLS, at + 8
    if kind == _GRE:
        flags, carried = be16(data, at), be16(data, at + 2)
        # A word each for the checksum, the key, the sequence number and PPTP's acknowledgment.
        at += 4 * (1 + (flags >> 15) + (flags >> 13 & 1) + (flags >> 12 & 1) + (flags >> 7 & 1))
        if carried == 0x88BE:  # a mirror port's ERSPAN; type I has neither sequence number nor header
            return ETHERNET, at + (8 if flags & 0x1000 else 0)
        return (ETHERNET, at + 12) if carried == 0x22EB else (carried, at)
    return OTHER, at


@helper
def _read_addresses(data: Array, ip: int, keys: Array, row: int) -> None:
    if byte(data, ip) >> 4 == 4:
        keys[row, 0] = keys[row, 2] = 0
        keys[row, 1] = 0xFFFF << 32 | be32(data, ip + 12)
        keys[row, 3] = 0xFFFF << 32 | be32(data, ip + 16)
    else:
        for word in range(4):
            keys[row, word] = be32(data, ip + 8 + 8 * word) << 32 | be32(data, ip + 12 + 8 * word)


@helper
def _waiting_place(fragments: Array, keys: Array, row: int, identity: int, time: int) -> int:
    name = identity
    for word in range(KEY_WORDS - 1):
        name = (name ^ keys[row, word]) * 0x2545F4914F6CDD1D
        name ^= name >> 29
    place: int = name & FRAGMENT_PLACES - 1
    waiting = fragments[place]
    if waiting.name != name or abs(time - waiting.time) > _REASSEMBLY_NS:
        waiting.name, waiting.time, waiting.size, waiting.header = name, time, 0, 0
    return place


@kernel
def decode(
    data: Array,
    frames: Array,
    first_number: int,
    segments: Array,
    keys: Array,
    fragments: Array,
    heads: Array,
    skipped: Array,
) -> int:
    """Write the frames' TCP segments and their keys, and return how many. `skipped` counts the other frames."""
    count = 0
    for index in range(len(frames)):
        frame: Record = frames[index]
        start: Any = np.int64(frame.at)
        end = start + frame.captured
        wire_end = start + max(np.int64(frame.length), np.int64(frame.captured))
        kind, at, tap = open_link(data, start, end, frame.link)
        tap = tap * 31 + frame.interface
        subframe = end  # where the next packet of an 802.11 aggregate starts
        while True:
            ip = ip_end = identity = offset = marks = headers = 0
            more = False
            while kind >= 0 and kind != _TCP:
                headers += 1
                if headers > MAX_HEADERS:
                    kind = TOO_DEEP
                elif offset:  # the rest of a tunnel's packet, whose first fragment has told its length
                    kind = OTHER
                elif kind in (IPV4, IPV6) and at + (20 if kind == IPV4 else 40) > end:
                    kind = CUT
                elif kind == IPV4:
                    ip, size, total = at, 4 * (byte(data, at) & 15), be16(data, at + 2)
                    # Offloading leaves the length 0 in a packet that it has yet to split.
                    ip_end = at + total if total else wire_end
                    identity, fragment = be16(data, at + 4), be16(data, at + 6)
                    offset, more = 8 * (fragment & 0x1FFF), fragment & 0x2000 != 0
                    marks = CE if byte(data, at + 1) & 3 == 3 else marks
                    tap = tap * 31 + byte(data, at + 8)
                    sound = byte(data, at) >> 4 == 4 and size >= 20
                    kind, at = _PROTOCOL + byte(data, at + 9) if sound else OTHER, at + size
                elif kind == IPV6:
                    ip, total, identity, more = at, be16(data, at + 4), 0, False
                    ip_end = at + 40 + total if total else wire_end
                    marks = CE if byte(data, at + 1) & 0x30 == 0x30 else marks
                    tap = tap * 31 + byte(data, at + 7)
                    kind, at = _PROTOCOL + byte(data, at + 6) if byte(data, at) >> 4 == 6 else OTHER, at + 40
                elif kind == _FRAGMENT and at + 8 <= end:
                    identity, fragment = be32(data, at + 4), be16(data, at + 2)
                    offset, more = fragment & 0xFFF8, fragment & 1 != 0
                    kind, at = _PROTOCOL + byte(data, at), at + 8
                elif kind >= _PROTOCOL:
                    kind, at = _step_tunnel(data, at, end, kind)
                elif kind == SUBFRAMES and at + 14 <= end:
                    subframe = at + (14 + be16(data, at + 12) + 3 & -4)
                    kind, at = LLC, at + 14
                else:
                    if kind == 0x8100 and at + 2 <= end:
                        tap = tap * 31 + (be16(data, at) & 0xFFF)
                    kind, at = step_link(data, at, end, kind)
            if kind == _TCP and not offset and at + MIN_HEADER > end:
                kind = CUT
            if kind != _TCP:
                skipped[kind] += 1
            elif count < len(segments):
                segment = segments[count]
                _read_addresses(data, ip, keys, count)
                size, header = ip_end - at, 0
                if not offset:
                    header = parse_tcp(data, at, end, segment)
                    keys[count, 4] = be32(data, at)
                    segment.overhead = min(_ETHERNET_HEADER + at - ip + header, 255)
                    segment.ip_id = identity
                    segment.tap = tap ^ tap >> 16
                if offset or more:
                    place = _waiting_place(fragments, keys, count, identity, frame.time)
                    waiting = fragments[place]
                    if not offset:
                        heads[place], waiting.header, waiting.ports = segment, header, keys[count, 4]
                    elif not more:
                        waiting.size = offset + size
                    size, header = waiting.size, waiting.header
                    if size and header:
                        segments[count], keys[count, 4] = heads[place], waiting.ports
                        waiting.size = waiting.header = 0
                if 20 <= header <= size < 1 << 30:
                    segment.length = size - header
                    segment.flags |= marks
                    segment.time = frame.time
                    segment.number = first_number + index
                    count += 1
            if subframe + 14 >= end:
                break
            kind, at, subframe = SUBFRAMES, subframe, end
    return count
