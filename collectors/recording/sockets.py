"""The TCP sockets of other processes, as `ss` sees them (linux/inet_diag.h)."""

import ipaddress
import socket
import struct
from collections.abc import Iterator
from typing import NamedTuple

from ...core import netlink
from . import tcp_info

NETLINK_SOCK_DIAG = 4
_BY_FAMILY = 20
_INFO, _CONGESTION, _MEMORY = 2, 4, 7
_MESSAGE = struct.Struct("!B3xHH16s16s32x")
LISTENING = 1 << 10
CLOSING = 1 << 4 | 1 << 9  # FIN_WAIT1, LAST_ACK
SENDING = 1 << 1 | 1 << 8 | CLOSING  # ESTABLISHED, CLOSE_WAIT


class Socket(NamedTuple):
    local: tuple[str, int]
    remote: tuple[str, int]
    congestion_control: str
    full: bool
    """A blocking write would wait."""
    info: bytes


def _address(family: int, packed: bytes) -> str:
    if family == socket.AF_INET:
        return socket.inet_ntoa(packed[:4])
    address = ipaddress.IPv6Address(packed)
    return str(address.ipv4_mapped or address)


def tcp_sockets(channel: socket.socket, states: int) -> Iterator[Socket]:
    """Those of the namespace in which `channel` was made."""
    wanted = sum(1 << kind - 1 for kind in (_INFO, _CONGESTION, _MEMORY))
    for family in (socket.AF_INET, socket.AF_INET6):
        request = struct.pack("BBBxI48x", family, socket.IPPROTO_TCP, wanted, states)
        for body in netlink.dump(channel, _BY_FAMILY, request):
            _, port, far_port, address, far_address = _MESSAGE.unpack_from(body)
            found = dict(netlink.attributes(body[_MESSAGE.size :]))
            if _INFO in found:
                buffer, queued = struct.unpack_from("12xI4xI", found[_MEMORY])
                yield Socket(
                    (_address(family, address), port),
                    (_address(family, far_address), far_port),
                    found[_CONGESTION].rstrip(b"\0").decode(),
                    buffer - queued < queued // 2,
                    found[_INFO][: tcp_info.SIZE],
                )
