"""Decides how many labs run at once, from each run's packet rate and the emulator's measured load."""

import math
import os
import time
from dataclasses import dataclass
from typing import Any

import psutil

CPU_PER_PACKET = 15e-6
"""Seconds of the emulator's time for a data packet and its ACK; it serves until a run's load is measured."""
_LOAD_PER_LOOP = 0.68  # the rest of each core drives the sockets, samples and scores
_MAX_LOOPS = 4
_LOWEST_LOAD = 0.05
_RAMP_UP = 1.0  # seconds until a new run shows in the measured load
_TOO_MANY_LATE = 0.004
_SLOW_REPORT = 0.3  # seconds; reports come late when the engine falls behind with sampling the counters
_MEMORY_PER_LAB = 60e6
MAX_LABS = 200


def emulator_loops() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_LOOPS)


def highest_load() -> float:
    """In cores."""
    return _LOAD_PER_LOOP * emulator_loops()


def most_labs() -> int:
    return int(min(MAX_LABS, psutil.virtual_memory().available / _MEMORY_PER_LAB))


@dataclass
class _Running:
    load: float
    started: float = math.inf


class Admission:
    def __init__(self, max_labs: int | None, ease: float) -> None:
        """`ease` below 1 lowers all ceilings, for runs that missed their fidelity before."""
        self._max_labs = max(1, int((max_labs or most_labs()) * ease))
        self._ceiling = self._allowed = highest_load() * ease
        self._running: dict[str, _Running] = {}
        self._load = 0.0
        self._last: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self._running)

    def admits(self, packet_rate: float) -> bool:
        if not self._running:
            return True
        now = time.monotonic()
        coming = sum(run.load for run in self._running.values() if now - run.started < _RAMP_UP)
        fits = self._load + coming + packet_rate * CPU_PER_PACKET <= self._allowed
        return fits and len(self._running) < self._max_labs

    def add(self, run: str, packet_rate: float) -> None:
        self._running[run] = _Running(packet_rate * CPU_PER_PACKET)

    def started(self, run: str) -> None:
        self._running[run].started = time.monotonic()

    def remove(self, run: str) -> None:
        self._running.pop(run, None)

    def observe(self, report: dict[str, Any]) -> None:
        if self._last:
            elapsed, cpu, sent, late = (
                report[key] - self._last[key] for key in ("time", "cpu", "sent", "late")
            )
            self._load += 0.5 * (cpu / elapsed - self._load)
            if late > _TOO_MANY_LATE * sent or elapsed > _SLOW_REPORT:
                self._allowed = max(self._allowed * 0.95, min(_LOWEST_LOAD, self._ceiling))
            else:
                self._allowed = min(self._allowed * 1.015, self._ceiling)
        self._last = report
