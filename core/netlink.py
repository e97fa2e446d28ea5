"""Netlink dumps, quick enough to be asked for 25 times a second. Linux only."""

import os
import socket
import struct
from collections.abc import Iterator

_HEADER = struct.Struct("IHHII")
_DUMP_REQUEST = 0x301
_ERROR, _DONE = 2, 3
_TYPE_BITS = 0x3FFF


def _padded(length: int) -> int:
    return (length + 3) & ~3


def dump(channel: socket.socket, kind: int, request: bytes) -> list[bytes]:
    """The bodies of the kernel's answers."""
    channel.send(_HEADER.pack(_HEADER.size + len(request), kind, _DUMP_REQUEST, 0, 0) + request)
    bodies: list[bytes] = []
    while True:
        data, at = channel.recv(1 << 16), 0
        while at < len(data):
            length, answer, *_ = _HEADER.unpack_from(data, at)
            body = data[at + _HEADER.size : at + length]
            if answer in (_ERROR, _DONE):
                if code := -struct.unpack_from("i", body)[0]:
                    raise OSError(code, os.strerror(code))
                return bodies
            bodies.append(body)
            at += _padded(length)


def attributes(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(data):
        length, kind = struct.unpack_from("HH", data, at)
        yield kind & _TYPE_BITS, data[at + 4 : at + length]
        at += _padded(length)
