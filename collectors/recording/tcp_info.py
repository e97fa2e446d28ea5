"""A series of the kernel's `struct tcp_info` (linux/tcp.h) for one sending socket."""

import socket
from typing import Any

import numpy as np
from numpy.typing import NDArray

# name: (offset, type, factor to bytes, seconds and bit/s)
_FIELDS = {
    "ca_state": (1, "u1", 1),
    "mss": (16, "u4", 1),
    "unacked": (24, "u4", 1),
    "sacked": (28, "u4", 1),
    "lost": (32, "u4", 1),
    "resending": (36, "u4", 1),
    "rtt": (68, "u4", 1e-6),
    "ssthresh": (76, "u4", 1),
    "cwnd": (80, "u4", 1),
    "retransmits": (100, "u4", 1),
    "pacing_rate": (104, "u8", 8.0),
    "bytes_acked": (120, "u8", 1),
    "notsent": (144, "u4", 1),
    "min_rtt": (148, "u4", 1e-6),
    "busy": (168, "u8", 1e-6),
    "rwnd_limited": (176, "u8", 1e-6),
    "sndbuf_limited": (184, "u8", 1e-6),
    "bytes_sent": (200, "u8", 1),
    "bytes_retransmitted": (208, "u8", 1),
    "rwnd": (228, "u4", 1),
}
SIZE = 232  # as of Linux 5.4
_RAW = np.dtype({
    "names": list(_FIELDS), "offsets": [field[0] for field in _FIELDS.values()],
    "formats": [field[1] for field in _FIELDS.values()], "itemsize": SIZE,
})  # fmt: skip
SAMPLE = np.dtype([
    ("time", "f8"), ("connection", "i4"), ("writer_blocked", "?"),
    *((name, "i8" if factor == 1 else "f8") for name, (_, _, factor) in _FIELDS.items()),
])  # fmt: skip


def read(sending: socket.socket) -> bytes:
    return sending.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, SIZE)


def table(samples: list[tuple[float, int, bool, bytes]]) -> NDArray[Any]:
    """From the time, the connection's number, whether its writer waited for room, and the kernel's bytes."""
    result = np.zeros(len(samples), SAMPLE)
    if samples:
        result["time"], result["connection"], result["writer_blocked"], blobs = zip(*samples, strict=True)
        raw = np.frombuffer(b"".join(blobs), _RAW)
        for name, (_, _, factor) in _FIELDS.items():
            result[name] = raw[name] * factor
    return result
