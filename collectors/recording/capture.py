"""Writes the headers of an interface's TCP and UDP packets to a compressed pcap file."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from isal import igzip

from ...core import ring
from ...core.compiled import helper, kernel
from ...core.native import load_u8, load_u16, load_u32, memmove, store_u32

LONGEST_HEADERS = 14 + 60 + 60
_RECORD_HEADER = 16
_NANOSECOND_PCAP = struct.pack("=IHHiIII", 0xA1B23C4D, 2, 4, 0, 0, LONGEST_HEADERS, 1)
_SCRATCH = np.zeros(1 << 20, np.uint8)


@helper
def _header_length(frame: int) -> int:
    """Zero for anything but TCP and UDP."""
    ether_type = load_u8(frame + 12) << 8 | load_u8(frame + 13)
    if ether_type == 0x0800:
        protocol, transport = load_u8(frame + 23), 14 + 4 * (load_u8(frame + 14) & 15)
    elif ether_type == 0x86DD:
        protocol, transport = load_u8(frame + 20), 54
    else:
        return 0
    if protocol == 6:
        return int(transport + 4 * (load_u8(frame + transport + 12) >> 4))
    return int(transport + 8) if protocol == 17 else 0


@kernel
def _drain(address: int, slots: int, slot_size: int, cursor: int, out: Any, header: Any) -> tuple[int, int]:
    used = 0
    while used + _RECORD_HEADER + LONGEST_HEADERS <= len(out):
        slot = address + cursor * slot_size
        if not load_u32(slot + ring.STATUS) & ring.FILLED:
            break
        frame = slot + load_u16(slot + ring.FRAME_OFFSET)
        kept = min(_header_length(frame), load_u32(slot + ring.KEPT_LENGTH))
        if kept:
            header[0], header[1] = load_u32(slot + ring.SECONDS), load_u32(slot + ring.NANOSECONDS)
            header[2], header[3] = kept, load_u32(slot + ring.WIRE_LENGTH)
            memmove(out.ctypes.data + used, header.ctypes.data, _RECORD_HEADER)
            memmove(out.ctypes.data + used + _RECORD_HEADER, frame, kept)
            used += _RECORD_HEADER + kept
        store_u32(slot + ring.STATUS, 0)
        cursor = (cursor + 1) % slots
    return cursor, used


def compile_now() -> None:
    _drain(0, 1, 1, 0, _SCRATCH[:0], np.zeros(4, np.uint32))


class CaptureFile:
    """Call `drain` before the ring fills. All instances must be used from one thread."""

    def __init__(self, source: ring.Ring, path: Path) -> None:
        source.discard()
        self._ring, self._header = source, np.zeros(4, np.uint32)
        self._file = igzip.IGzipFile(path, "wb", compresslevel=1, mtime=0)
        self._file.write(_NANOSECOND_PCAP)

    def drain(self) -> None:
        source, used = self._ring, len(_SCRATCH)
        while used > len(_SCRATCH) // 2:
            source.cursor, used = _drain(
                source.address, source.slots, source.slot_size, source.cursor, _SCRATCH, self._header
            )
            self._file.write(_SCRATCH.data[:used])

    def close(self) -> int:
        """Returns the number of packets that the capture missed."""
        with self._file:
            self.drain()
        return self._ring.missed()
