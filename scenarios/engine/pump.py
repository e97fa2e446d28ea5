"""One compiled loop that plays all applications: it writes to and reads from their sockets."""

import asyncio
import math
import select
import socket
import time
from typing import Any

import numpy as np

from ...core import TcplabError, native
from ...core.compiled import helper, kernel
from ...topologies.emulator.impairments import draw
from ...topologies.priority import start_punctual_thread

_MAX_ENDS = 16_384
_TICK = 0.001
_PAUSE_PER_END = 15e-6
_STALL = 0.02
_LARGEST_CALL = 1 << 20
_FREE, _OPEN, _CLOSING = 0, 1, 2
_WRITE = int(socket.MSG_DONTWAIT | socket.MSG_NOSIGNAL)
_DISCARD = int(socket.MSG_DONTWAIT | socket.MSG_TRUNC)  # TCP then frees the data without copying it
_POLLIN, _POLLOUT = select.POLLIN, select.POLLOUT

_END = np.dtype(
    [(name, "i8") for name in ("status", "socket", "writing", "datagrams", "poisson", "blocked", "random")]
    + [(name, "f8") for name in ("rate", "block", "goal", "done", "credit", "next_at")]
)
_POLL = np.dtype([("socket", "i4"), ("events", "i2"), ("ready", "i2")])
_LOOP = np.dtype([("stop", "i8"), ("used", "i8"), ("epoch", "i8"), ("stalled", "f8")])


@helper
def _earn(end: Any, now: float) -> None:
    if end["rate"] <= 0 or end["done"] >= end["goal"]:
        end["credit"], end["next_at"] = (math.inf if end["rate"] <= 0 else 0.0), now
        return
    if end["credit"] == math.inf:
        end["credit"] = 0.0
    while end["next_at"] <= now:
        end["credit"] += end["block"]
        end["next_at"] += end["block"] / end["rate"] * (-math.log(1 - draw(end)) if end["poisson"] else 1.0)
    if not end["writing"]:  # a slow reader does not make up for time in which nothing came
        end["credit"] = min(end["credit"], 2 * end["block"] + 2 * _TICK * end["rate"])


@helper
def _move(end: Any, zeros: Any) -> None:
    most = min(end["block"], len(zeros)) if end["block"] > 0 else len(zeros)
    while min(end["credit"], end["goal"] - end["done"]) >= 1:
        wanted = int(min(end["credit"], end["goal"] - end["done"], most))
        if end["writing"]:
            moved = native.send(end["socket"], zeros.ctypes.data, wanted, _WRITE)
        else:
            moved = native.recv(end["socket"], zeros.ctypes.data, wanted, _DISCARD)
        moved = wanted if end["datagrams"] else max(moved, 0)
        end["done"] += moved
        end["credit"] -= moved
        if moved < wanted:
            end["blocked"] = True
            return
    end["blocked"] = False


@kernel
def _run(loops: Any, ends: Any, polls: Any, zeros: Any, timespec: Any) -> None:
    loop = loops[0]
    before = native.now(timespec, loop["epoch"])
    while not loop["stop"]:
        used, now = loop["used"], native.now(timespec, loop["epoch"])
        if now - before > _STALL:
            loop["stalled"] += now - before
        before = now
        for index in range(used):
            end, address = ends[index], ends.ctypes.data + index * ends.itemsize
            status = native.load_u32(address)
            if status == _CLOSING:
                native.store_u32(address, _FREE)
            # As under a blocking call, an end that had to wait goes on only when the kernel would wake it.
            polls[index]["socket"] = end["socket"] if status == _OPEN and end["blocked"] else -1
            polls[index]["events"] = _POLLOUT if end["writing"] else _POLLIN
        # Linux may hold an ACK back until the application reads, so a steady tick would show in the ACKs' spacing.
        # A few ends are served as soon as they are ready; many share a wake-up, which comes at uneven times.
        pause = min(used * _PAUSE_PER_END, _TICK)
        native.poll(polls.ctypes.data, used, 1 if pause < _TICK / 4 else 0)
        now = native.now(timespec, loop["epoch"])
        for index in range(used):
            end = ends[index]
            if native.load_u32(ends.ctypes.data + index * ends.itemsize) == _OPEN:
                _earn(end, now)
                if polls[index]["ready"] or not end["blocked"]:
                    _move(end, zeros)
        native.sleep(timespec, pause * (0.5 + now * 1e6 % 1))


class End:
    """An application's end of a socket. It moves nothing until it is allowed to."""

    def __init__(self, record: Any) -> None:
        self._record = record

    @property
    def done(self) -> float:
        return float(self._record["done"])

    @property
    def goal(self) -> float:
        return float(self._record["goal"])

    @property
    def blocked(self) -> bool:
        return bool(self._record["blocked"]) and self.done < self.goal

    def allow(self, more_bytes: float) -> None:
        self._record["goal"] = self.done + (more_bytes if math.isinf(more_bytes) else math.floor(more_bytes))

    def pace(self, bits_per_second: float, block: float, poisson: bool = False) -> None:
        """Zeros mean as fast, and as much at a time, as the socket takes."""
        record = self._record
        if block:  # the loop must never see a rate without a block
            record["block"] = math.floor(block)
        record["poisson"], record["rate"] = poisson, bits_per_second / 8


class Pump:
    def __init__(self) -> None:
        self._loop, self._ends = np.zeros(1, _LOOP), np.zeros(_MAX_ENDS, _END)
        self._loop["epoch"] = int(time.time())
        self._open: dict[End, int] = {}
        arguments = self._loop, self._ends, np.zeros(_MAX_ENDS, _POLL), np.zeros(_LARGEST_CALL, np.uint8)
        self._loop["stop"] = True
        _run(*arguments, np.zeros(2, np.int64))  # compiles now, and not while the first flow waits
        self._loop["stop"] = False
        start_punctual_thread(_run, *arguments, np.zeros(2, np.int64))

    @property
    def stalled(self) -> float:
        """The seconds so far in which the applications did not get to run."""
        return float(self._loop["stalled"][0])

    def open(self, end: socket.socket, writing: bool, seed: int) -> End:
        taken = set(self._open.values())
        index = next((index for index in range(_MAX_ENDS) if index not in taken), None)
        if index is None:
            raise TcplabError(f"at most {_MAX_ENDS} sockets can be driven at once")
        self._ends[index : index + 1].view(np.uint8)[:] = 0
        record = self._ends[index]
        record["socket"], record["writing"], record["random"] = end.fileno(), writing, seed
        record["datagrams"], record["next_at"] = (
            end.type == socket.SOCK_DGRAM,
            time.time() - self._loop["epoch"][0],
        )
        self._open[opened := End(record)] = index
        self._loop["used"] = max(self._open.values()) + 1
        record["status"] = _OPEN
        return opened

    async def release(self, ends: list[End]) -> None:
        """Only after this may the sockets be closed; the loop could otherwise write to a reused descriptor."""
        indices = [self._open[end] for end in ends if end in self._open]
        self._ends["status"][[index for index in indices if self._ends["status"][index] == _OPEN]] = _CLOSING
        while self._ends["status"][indices].any():
            await asyncio.sleep(2 * _TICK)
        for end in ends:
            self._open.pop(end, None)
