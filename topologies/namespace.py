"""A handle on a node's network namespace: its sockets, sysctls and offloads."""

import array
import ctypes
import fcntl
import os
import socket
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ..core import TcplabError

_CLONE_NEWNET = 0x40000000
_SIOCETHTOOL = 0x8946
# The ethtool commands that read an offload; the next number sets it (linux/ethtool.h).
_OFFLOADS = {"checksum": 0x16, "tso": 0x1E, "gso": 0x23}
_libc = ctypes.CDLL(None, use_errno=True)


def _join(descriptor: int) -> None:
    if _libc.setns(descriptor, _CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), f"cannot enter a lab's network: {os.strerror(ctypes.get_errno())}")


class Namespace:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    @classmethod
    def of(cls, process: int | str) -> "Namespace":
        return cls(os.open(f"/proc/{process}/ns/net", os.O_RDONLY))

    def close(self) -> None:
        os.close(self.descriptor)

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Move the calling thread inside. A socket stays for good in the namespace where it was made."""
        home = Namespace.of("thread-self")
        try:
            _join(self.descriptor)
            yield
        finally:
            _join(home.descriptor)
            home.close()

    def socket(self, family: int, kind: int) -> socket.socket:
        with self.entered():
            return socket.socket(family, kind)

    def set_sysctls(self, settings: Mapping[str, object]) -> None:
        """Keys are paths below /proc/sys/net."""
        with self.entered():
            for key, value in settings.items():
                file = Path("/proc/sys/net", key)
                file.write_text(str(value))
                if (found := file.read_text().split()) != str(value).split():
                    raise TcplabError(f"the kernel set {key} to {' '.join(found)} instead of {value}")

    def set_offloads(self, interface: str, **wanted: bool) -> None:
        with self.socket(socket.AF_INET, socket.SOCK_DGRAM) as control:

            def ethtool(command: int, value: int = 0) -> int:
                request = array.array("I", (command, value))
                fcntl.ioctl(
                    control,
                    _SIOCETHTOOL,
                    struct.pack("16sP16x", interface.encode(), request.buffer_info()[0]),
                )
                return request[1]

            for name, on in wanted.items():
                if ethtool(_OFFLOADS[name]) != on:
                    ethtool(_OFFLOADS[name] + 1, on)
                    if ethtool(_OFFLOADS[name]) != on:
                        raise TcplabError(f"cannot switch {name} {'on' if on else 'off'} for {interface}")
