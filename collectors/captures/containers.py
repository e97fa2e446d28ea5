"""The pcap and pcapng formats (draft-ietf-opsawg-pcap and -pcapng): where each frame lies, and its time."""

import struct
from typing import Protocol

import numpy as np

from ...core.compiled import helper, kernel
from ..records import Array
from .segments import be32, le32

MAX_RECORD = 16 << 20
MAX_INTERFACES = 4096
MIN_RECORD = 16  # of those that hold a frame

_SECTION, _INTERFACE, _OLD_PACKET, _SIMPLE_PACKET, _PACKET = 0x0A0D0D0A, 1, 2, 3, 6
# By a file's first bytes: the byte order, nanoseconds in a unit of time, and the size of a record's header.
_PCAP = {
    struct.pack(order + "I", magic): (order, unit, header)
    for magic, unit, header in ((0xA1B2C3D4, 1000, 16), (0xA1B23C4D, 1, 16), (0xA1B2CD34, 1000, 24))
    for order in "<>"
}
_INTERFACES = np.dtype([("link", "i8"), ("snap", "i8"), ("per_second", "u8"), ("offset", "i8")])


class Damaged(Exception):
    """The next record makes no sense, so nothing behind it can be found."""


class Container(Protocol):
    links: set[int]

    def split(self, data: Array, frames: Array) -> tuple[int, int]:
        """Describe the whole frames that `data` starts with. Returns their count and the bytes used."""


def container_of(head: bytes) -> Container | None:
    if int.from_bytes(head[:4], "big") == _SECTION:
        return Pcapng()
    return Pcap() if head[:4] in _PCAP else None


@helper
def _word(data: Array, at: int, big: bool) -> int:
    return be32(data, at) if big else le32(data, at)


@kernel
def _split_pcap(data: Array, frames: Array, big: bool, unit: int, header: int, link: int) -> tuple[int, int]:
    count = at = 0
    while at + header <= len(data) and count < len(frames):
        captured, length = _word(data, at + 8, big), _word(data, at + 12, big)
        if at + header + captured > len(data) or captured > MAX_RECORD:
            break
        if captured == length == 0:
            # Zeros, or the header of another file in either byte order.
            if _word(data, at, big) >> 16 in (0, 0xA1B2) or _word(data, at, not big) >> 16 == 0xA1B2:
                break
            at += header
            continue
        frame = frames[count]
        frame.time = _word(data, at, big) * 10**9 + _word(data, at + 4, big) * unit
        frame.at, frame.captured, frame.length = at + header, captured, length
        frame.link, frame.interface = link, 0
        at += header + captured
        count += 1
    return count, at


class Pcap:
    def __init__(self) -> None:
        self.links: set[int] = set()
        self._order, self._unit, self._header, self._link = "<", 0, 0, 0

    def split(self, data: Array, frames: Array) -> tuple[int, int]:
        if len(data) < (self._header or 24):
            return 0, 0
        # Files joined with `cat` have a header each.
        layout = _PCAP.get(data[:4].tobytes())
        if layout and (not self.links or struct.unpack_from(layout[0] + "H", data.data, 4) == (2,)):
            if len(data) < 24:
                return 0, 0
            self._order, self._unit, self._header = layout
            self._link = struct.unpack_from(self._order + "I", data.data, 20)[0] & 0xFFFF
            self.links.add(self._link)
            return 0, 24
        seconds, _, captured, length = struct.unpack_from(self._order + "4I", data.data)
        if captured > MAX_RECORD:
            raise Damaged(f"a record claims {captured:,} bytes, and the limit is {MAX_RECORD:,}")
        if not seconds | captured | length:
            raise Damaged("zeros stand where a record should")
        count, used = _split_pcap(data, frames, self._order == ">", self._unit, self._header, self._link)
        return count, used or (0 if captured or length else self._header)  # an empty record is passed over


@kernel
def _split_pcapng(data: Array, frames: Array, big: bool, interfaces: Array, time: int) -> tuple[int, int]:
    """Stops at a block that is not whole, not sound, or describes a section or an interface."""
    count = at = 0
    while at + 12 <= len(data) and count < len(frames):
        kind, size = _word(data, at, big), _word(data, at + 4, big)
        if kind in (_SECTION, _INTERFACE) or size < 12 or size & 3 or at + size > len(data):
            break
        if _word(data, at + size - 4, big) != size:
            break
        if kind in (_PACKET, _OLD_PACKET, _SIMPLE_PACKET):
            header = 12 if kind == _SIMPLE_PACKET else 28
            room = size - header - 4
            number = 0 if kind == _SIMPLE_PACKET else _word(data, at + 8, big)
            if kind == _OLD_PACKET:
                number = number >> 16 if big else number & 0xFFFF
            if room < 0 or number >= len(interfaces):
                break
            interface = interfaces[number]
            length = _word(data, at + header - 4, big)
            if kind == _SIMPLE_PACKET:  # it has no time of its own
                captured = min(length, room, interface.snap or room)
            else:
                captured = _word(data, at + 20, big)
                ticks = np.uint64(_word(data, at + 12, big) << 32 | _word(data, at + 16, big))
                seconds = ticks // interface.per_second
                fraction = (ticks - seconds * interface.per_second) * (1e9 / interface.per_second)
                time = (np.int64(seconds) + interface.offset) * 10**9 + np.int64(fraction)
            if captured > room:
                break
            frame = frames[count]
            frame.time, frame.at, frame.captured, frame.length = time, at + header, captured, length
            frame.link, frame.interface = interface.link, number
            count += 1
        at += size
    return count, at


class Pcapng:
    def __init__(self) -> None:
        self.links: set[int] = set()
        self._order = "<"
        self._interfaces = np.zeros(MAX_INTERFACES, _INTERFACES)
        self._described = 0
        self._time = 0

    def split(self, data: Array, frames: Array) -> tuple[int, int]:
        if len(data) < 12:
            return 0, 0
        (kind,) = struct.unpack_from(self._order + "I", data.data)
        if kind == _SECTION:
            order = {b"\x1a\x2b\x3c\x4d": ">", b"\x4d\x3c\x2b\x1a": "<"}.get(data[8:12].tobytes())
            if not order:
                raise Damaged("a section has no byte-order mark")
            self._order, self._described = order, 0
        (size,) = struct.unpack_from(self._order + "I", data.data, 4)
        if size > MAX_RECORD:
            raise Damaged(f"a block claims {size:,} bytes, and the limit is {MAX_RECORD:,}")
        if size < {_SECTION: 28, _INTERFACE: 20}.get(kind, 12) or size % 4:
            raise Damaged(f"a block claims the impossible size of {size:,} bytes")
        if size > len(data):
            return 0, 0
        if kind == _SECTION and (major := struct.unpack_from(self._order + "H", data.data, 12)[0]) != 1:
            raise Damaged(f"a section has the unknown pcapng version {major}")
        if kind == _INTERFACE:
            self._describe_interface(data[8 : size - 4].tobytes())
        if kind in (_SECTION, _INTERFACE):
            return 0, size
        interfaces = self._interfaces[: self._described]
        count, used = _split_pcapng(data, frames, self._order == ">", interfaces, self._time)
        if not used:
            raise Damaged("a block's lengths disagree, or it names an interface that was not described")
        if count:
            self._time = int(frames["time"][count - 1])
        return count, used

    def _describe_interface(self, body: bytes) -> None:
        if self._described == MAX_INTERFACES:
            raise Damaged(f"a section has more than the limit of {MAX_INTERFACES:,} interfaces")
        link, _, snap = struct.unpack_from(self._order + "HHI", body)
        per_second, offset, at = 10**6, 0, 8
        while at + 4 <= len(body):
            code, size = struct.unpack_from(self._order + "HH", body, at)
            value = body[at + 4 : at + 4 + size]
            if code == 0:
                break
            if code == 9 and len(value) == 1:
                per_second = (2 if value[0] & 0x80 else 10) ** (value[0] & 0x7F)
            elif code == 14 and len(value) == 8:
                (offset,) = struct.unpack(self._order + "q", value)
            at += 4 + (size + 3 & -4)
        if per_second >= 1 << 64:
            raise Damaged("an interface has an impossible time resolution")
        self._interfaces[self._described] = (link, snap, per_second, offset)
        self._described += 1
        self.links.add(link)
