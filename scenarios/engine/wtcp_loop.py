"""Plays both ends of a `wtcp` flow in a compiled thread, since the interpreter is too often busy to pace it."""

import asyncio
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import numpy as np
from numba import types

from ...core import native
from ...core.compiled import kernel
from ...topologies.priority import start_punctual_thread
from ..traffic.wtcp_control import REPORT, hear, new_control, receive, wait

_TICK = 0.001
_REPORT_EVERY = 0.01
_LONGEST_CATCH_UP = 0.02
_NO_WAIT = int(socket.MSG_DONTWAIT)
_SIOCGSTAMPNS = 0x8907
_REPORT_BYTES, _HEADER_BYTES = REPORT.itemsize, 16  # a data packet starts with its number and its time
_ioctl = types.ExternalFunction("ioctl", types.int32(types.int32, types.int64, types.int64))


@kernel
def _run(stop: Any, ends: Any, controls: Any, reports: Any, packet: Any, timespec: Any, k: float) -> None:
    sending, receiving, payload, epoch = ends
    control, known, heard = controls[0], reports[0], reports[1]
    due = reported_at = control["heard_at"]
    number, reported = 0.0, 0.0
    while not native.load_u32(stop.ctypes.data):
        while native.recv(receiving, packet.ctypes.data, _HEADER_BYTES, _NO_WAIT) == _HEADER_BYTES:
            # The kernel's stamp gives the true gap, however late this loop comes to read the packet.
            _ioctl(receiving, _SIOCGSTAMPNS, timespec.ctypes.data)
            receive(known, packet[0], packet[1], timespec[0] - epoch + timespec[1] * 1e-9, k)
        now = native.now(timespec, epoch)
        if known["received"] > reported and now - reported_at >= _REPORT_EVERY:
            reported, reported_at = known["received"], now
            native.send(receiving, reports.ctypes.data, _REPORT_BYTES, _NO_WAIT)
        while native.recv(sending, reports.ctypes.data + _REPORT_BYTES, _REPORT_BYTES, _NO_WAIT) > 0:
            hear(control, heard, now)
        wait(control, now)
        due = max(due, now - _LONGEST_CATCH_UP)
        while due <= now:
            number, due = number + 1, due + 1 / control["rate"]
            packet[0], packet[1] = number, native.now(timespec, epoch)
            native.send(sending, packet.ctypes.data, payload, _NO_WAIT)  # a full buffer is one more loss
        native.sleep(timespec, min(max(due - now, _TICK), _REPORT_EVERY))


def _arguments(
    stop: Any, sending: int, receiving: int, payload: int, rtt: float, k: float
) -> tuple[Any, ...]:
    epoch = int(time.time()) - 1  # so that no time is 0, which stands for never
    controls = new_control(max(rtt, _REPORT_EVERY), time.time() - epoch)
    scratch = np.zeros(2, REPORT), np.zeros(payload // 8 + 2), np.zeros(2, np.int64)
    return stop, (sending, receiving, payload, epoch), controls, *scratch, float(k)


def compile_now() -> None:
    _run(*_arguments(np.ones(1, np.uint32), -1, -1, 0, 0, 0))


@asynccontextmanager
async def streaming(
    sending: socket.socket, receiving: socket.socket, payload: int, rtt: float, k: float
) -> AsyncIterator[None]:
    """The stream runs inside the block, and only after it may the sockets be closed."""
    stop = np.zeros(1, np.uint32)
    thread = start_punctual_thread(
        _run, *_arguments(stop, sending.fileno(), receiving.fileno(), payload, rtt, k)
    )
    try:
        yield
    finally:
        stop[0] = 1
        while thread.is_alive():
            await asyncio.sleep(_TICK)
