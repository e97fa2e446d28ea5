"""Rewrites a lab's capture so that only the transfer's behaviour is left to tell it from any other."""

import gzip
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from ipaddress import IPv4Address
from itertools import islice
from pathlib import Path

SENDER, RECEIVER = "192.0.2.1", "198.51.100.1"
EPOCH = 1_700_000_000
"""When every capture starts, and when every file was last changed."""

_FILE_HEADER = 24
_RECORD = struct.Struct("=IIII")
_IP, _TCP = 14, 34  # a lab's frames are Ethernet and IPv4 without options
_TIMESTAMPS, _NO_OPERATION = 8, 1
_MACS = bytes.fromhex("020000000001"), bytes.fromhex("020000000002")
_ADDRESSES = IPv4Address(SENDER).packed, IPv4Address(RECEIVER).packed
_PORTS = (5001).to_bytes(2), (50000).to_bytes(2)


@dataclass(frozen=True)
class Disguised:
    content: bytes
    packets: int
    start: float
    end: float
    """The stretch of the original that it holds, in seconds since the epoch."""


def _frames(content: bytes, ends: tuple[bytes, bytes]) -> Iterator[tuple[int, int, int, bytearray]]:
    """The time, length on the wire, side (0 for the sender) and headers of each packet between `ends`."""
    at = _FILE_HEADER
    while at < len(content):
        seconds, nanoseconds, kept, length = _RECORD.unpack_from(content, at)
        at += _RECORD.size + kept
        frame = content[at - kept : at]
        source, target = frame[26:30] + frame[34:36], frame[30:34] + frame[36:38]
        if ends in ((source, target), (target, source)):
            yield seconds * 10**9 + nanoseconds, length, ends.index(source), bytearray(frame)


def _checksum(covered: bytes | bytearray) -> bytes:
    return (-int.from_bytes(covered) % 0xFFFF).to_bytes(2)


def _restart_timestamps(frame: bytearray, side: int, origins: dict[int, int]) -> None:
    """Captures from one lab share a clock, and which lab was used depends on the cause."""
    at = _TCP + 20
    while at + 10 <= len(frame) and frame[at] != _TIMESTAMPS:
        at += 1 if frame[at] <= _NO_OPERATION else frame[at + 1]
    if at + 10 <= len(frame):
        value, echo = struct.unpack_from("!II", frame, at + 2)
        value -= origins.setdefault(side, value - 1000)
        echo -= origins.get(1 - side, 0)
        struct.pack_into("!II", frame, at + 2, value % 2**32, echo % 2**32)


def _packed(end: str) -> bytes:
    address, _, port = end.rpartition(":")
    return IPv4Address(address).packed + int(port).to_bytes(2)


def disguise(capture: Path, sender: str, receiver: str, packets: int) -> Disguised:
    """The first `packets` packets of one connection, between fixed addresses and from a fixed time on."""
    original = gzip.decompress(capture.read_bytes())
    frames = list(islice(_frames(original, (_packed(sender), _packed(receiver))), packets))
    first, last = (frames[0][0], frames[-1][0]) if frames else (0, 0)
    content = bytearray(original[:_FILE_HEADER])
    origins: dict[int, int] = {}
    for time, length, side, frame in frames:
        addresses = _ADDRESSES[side] + _ADDRESSES[1 - side]
        frame[:12] = _MACS[1 - side] + _MACS[side]
        frame[24:38] = bytes(2) + addresses + _PORTS[side] + _PORTS[1 - side]
        frame[24:26] = _checksum(frame[_IP:_TCP])
        _restart_timestamps(frame, side, origins)
        frame[50:52] = bytes(2)
        frame[50:52] = _checksum(addresses + struct.pack("!HH", 6, length - _TCP) + frame[_TCP:])
        seconds, nanoseconds = divmod(time - first, 10**9)
        content += _RECORD.pack(EPOCH + seconds, nanoseconds, len(frame), length) + frame
    return Disguised(bytes(content), len(frames), first / 1e9, last / 1e9)
