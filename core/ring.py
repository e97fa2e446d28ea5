"""A packet socket with a receive ring (TPACKET_V2): frames and their arrival times without system calls."""

import ctypes
import mmap
import os
import socket
import struct

import numpy as np

# Offsets in a slot's header, `struct tpacket2_hdr` of linux/if_packet.h.
STATUS, WIRE_LENGTH, KEPT_LENGTH, FRAME_OFFSET, SECONDS, NANOSECONDS = 0, 4, 8, 12, 16, 20
FILLED = 1
_SLOT_HEADER = 80

_SOL_PACKET, _RX_RING, _STATISTICS, _VERSION, _QDISC_BYPASS = 263, 5, 6, 10, 20
_TPACKET_V2 = 1
_ALL_PROTOCOLS = 3
_libc = ctypes.CDLL(None, use_errno=True)


class Ring:
    """Make it inside the interface's namespace. The kernel cuts longer frames to a little over `keep` bytes."""

    def __init__(self, interface: str, keep: int, slots: int) -> None:
        self.slot_size = 1 << (keep + _SLOT_HEADER - 1).bit_length()
        self.slots = slots
        size = slots * self.slot_size
        block = max(mmap.PAGESIZE, self.slot_size)
        self.socket = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
        self.socket.setsockopt(_SOL_PACKET, _VERSION, _TPACKET_V2)
        self.socket.setsockopt(_SOL_PACKET, _QDISC_BYPASS, 1)
        # This waits for tens of milliseconds, and Python's own setsockopt would keep all threads waiting.
        request = struct.pack("4I", block, size // block, self.slot_size, slots)
        if _libc.setsockopt(self.socket.fileno(), _SOL_PACKET, _RX_RING, request, len(request)):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        self.socket.bind((interface, _ALL_PROTOCOLS))
        self._memory = mmap.mmap(self.socket.fileno(), size)
        self.address: int = np.frombuffer(self._memory, np.uint8).ctypes.data
        self.cursor = 0

    def missed(self) -> int:
        """The frames that found the ring full since the last call."""
        return int(struct.unpack("2I", self.socket.getsockopt(_SOL_PACKET, _STATISTICS, 8))[1])

    def discard(self) -> None:
        """Forget all frames so far."""
        while self._memory[offset := self.cursor * self.slot_size + STATUS] & FILLED:
            self._memory[offset : offset + 4] = bytes(4)
            self.cursor = (self.cursor + 1) % self.slots
        self.missed()

    def close(self) -> None:
        self._memory.close()
        self.socket.close()
