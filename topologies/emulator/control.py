"""Starts the emulator's loop, and opens, changes, reads and closes its lanes."""

import itertools
import mmap
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core import TcplabError
from ...core.ring import Ring
from ..blueprint import Blueprint
from ..link import ETHERNET_HEADER, TRACE_FRAME, Lane
from ..namespace import Namespace
from ..priority import start_punctual_thread
from . import loop, state

_MAX_LANES = 4096
_FRAME_MEMORY = 768 * 2**20  # address space; only what is queued or under way is ever touched
_DROP_LOG = 2**17


def _untouched(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Zeros that take memory only once written. Numpy's own would come in huge pages, which stall the loop."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE), dtype).reshape(shape)


class Wires:
    """The emulator's sockets on a lab's shaped cables. A ring must hold the longest burst into its lane."""

    def __init__(self, blueprint: Blueprint, namespace: Namespace, slots: int) -> None:
        self.frame = blueprint.mtu + ETHERNET_HEADER
        with namespace.entered():
            self.rings = {
                port.lane: Ring(port.wire, self.frame, slots)
                for port in blueprint.ports
                if blueprint.cables[port.cable].shaped
            }

    def close(self) -> None:
        for ring in self.rings.values():
            ring.close()


class EmulatedLane:
    """One direction of a link, for the length of one run."""

    def __init__(self, record: Any, ring: Ring) -> None:
        self._record, self._ring = record, ring
        self._traces: list[NDArray[np.uint32]] = []  # the loop holds only their addresses
        self.drops: list[NDArray[np.void]] = []

    def configure(self, lane: Lane) -> None:
        """Takes effect at once; queued packets and counters stay."""
        record, settings = self._record, lane.settings
        if settings.trace and not self._traces:
            self._traces.append(np.array(settings.trace, np.uint32))
            record["trace"], record["trace_left"] = self._traces[0].ctypes.data, TRACE_FRAME
            record["trace_length"] = len(settings.trace)
        for name in ("queue", "delay", "burst", "policer_burst"):
            record[name] = getattr(lane, name)
        for name in ("ecn", "loss", "loss_burst", "jitter", "reorder", "reorder_delay", "batch"):
            record[name] = getattr(settings, name)
        record["rate"], record["policer_rate"] = lane.rate / 8, lane.policer_rate / 8
        record["discipline"] = state.DISCIPLINES.index(settings.discipline)
        record["loss_after"], record["drop_packet"] = settings.loss_at == "after", settings.drop_packet or 0

    def counters(self, flows: int) -> tuple[float, ...]:
        """Backlog, busy time, bytes served, drops and marks, and then the bytes served of each flow."""
        record = self._record
        own = record["served_by_flow"][:flows].tolist()
        return record["backlog"], record["busy"], record["served"], record["dropped"], record["marked"], *own

    def lateness(self, quantile: float) -> float:
        """The upper edge of the bin that holds this quantile of how late frames were delivered."""
        counts = np.cumsum(self._record["lateness"])
        edge = int(np.searchsorted(counts, quantile * counts[-1])) + 1
        return float(state.LATENESS_FLOOR * 2 ** (edge / state.BINS_PER_OCTAVE)) if counts[-1] else 0.0

    def achieved_rate(self) -> float | None:
        """The rate at which queued frames really left, over the rate at which they should have."""
        planned, real = self._record["planned_gaps"], self._record["real_gaps"]
        return float(planned / real) if planned > 0.5 else None

    def lost_frames(self) -> int:
        """Frames lost by the emulator's own fault. Ask once."""
        logged = sum(map(len, self.drops))
        return int(self._record["overloads"] + self._ring.missed() + max(self._record["dropped"] - logged, 0))

    def stop(self) -> None:
        self._record["status"] = state.CLOSING

    @property
    def stopped(self) -> bool:
        return bool(self._record["status"] == state.FREE)


class Emulator:
    def __init__(self, largest_mtu: int) -> None:
        frame = -(-(largest_mtu + ETHERNET_HEADER) // 64) * 64
        capacity = _FRAME_MEMORY // frame
        self._loop, self._lanes = np.zeros(1, state.LOOP), _untouched((_MAX_LANES,), state.LANE)
        self._drops = _untouched((_DROP_LOG,), state.DROP)
        self.epoch = int(time.time()) - 1
        self._loop["epoch"], self._loop["free"] = self.epoch, state.NO_PACKET
        self._open: dict[int, EmulatedLane] = {}
        self._generations = itertools.count(1)
        self._drops_read = 0
        packets, flights = _untouched((capacity,), state.PACKET), _untouched((capacity,), state.FLIGHT)
        frames = _untouched((capacity, frame), np.uint8)
        arguments = self._loop, self._lanes, packets, frames, flights, self._drops, np.zeros(2, np.int64)
        self._loop["stop"] = True
        loop.run(*arguments)  # compiles now, and not while the first frames wait
        self._loop["stop"] = False
        self._thread = start_punctual_thread(loop.run, *arguments)

    def open(self, wires: Wires, number: int, lane: Lane, seed: int) -> EmulatedLane:
        """Start to carry frames in the lab's lane `number`, from a clean state."""
        index = next((index for index in range(_MAX_LANES) if index not in self._open), None)
        if index is None:
            raise TcplabError(f"the link emulator carries at most {_MAX_LANES} lanes at once")
        ring = wires.rings[number]
        ring.discard()
        self._lanes[index : index + 1].view(np.uint8)[:] = 0
        record = self._lanes[index]
        record["ring"], record["slots"], record["slot_size"] = ring.address, ring.slots, ring.slot_size
        record["cursor"], record["exit"] = ring.cursor, wires.rings[number ^ 1].socket.fileno()
        record["first"], record["frame"], record["tokens"] = state.NO_PACKET, wires.frame, np.inf
        record["random"], record["generation"] = seed, next(self._generations)
        record["opened_at"], record["shaper_clock"] = time.time() - self.epoch, -np.inf
        self._open[index] = opened = EmulatedLane(record, ring)
        opened.configure(lane)
        self._loop["lanes_used"] = max(self._open) + 1
        record["status"] = state.OPEN
        return opened

    def release(self, lane: EmulatedLane) -> None:
        """Give back a lane that has `stopped`."""
        index = next(index for index, opened in self._open.items() if opened is lane)
        lane._ring.cursor = int(lane._record["cursor"])
        del self._open[index]

    def collect_drops(self) -> None:
        """Move the loop's log to the lanes. Call it often; what the log overwrites counts as lost frames."""
        written = int(self._loop["drops"][0])
        if written == self._drops_read:
            return
        fresh = self._drops[np.arange(max(self._drops_read, written - _DROP_LOG), written) % _DROP_LOG]
        fresh["time"] += self.epoch
        self._drops_read = written
        for index in set(fresh["lane"].tolist()) & self._open.keys():
            self._open[index].drops.append(fresh[fresh["generation"] == self._lanes[index]["generation"]])

    def load(self) -> tuple[float, int, int]:
        """The loop's CPU time, the frames that it delivered, and those of them that were over 1 ms late."""
        seconds = time.clock_gettime(time.pthread_getcpuclockid(self._thread.ident or 0))
        return seconds, int(self._loop["sent"][0]), int(self._loop["late"][0])

    def stop(self) -> None:
        self._loop["stop"] = True
        self._thread.join()
