"""What carries a run's packets: the link emulator or the kernel's queues, behind one interface."""

import asyncio
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ...labeling import runs
from ...topologies.emulator import EmulatedLane, Emulator
from ...topologies.kernel_links import Counters, KernelLinks
from ...topologies.link import Lane
from ..schema import Scenario
from .benches import Bench

_LEAST_BACKLOGGED = 0.5  # seconds, for the achieved rate to mean anything


class Links(Protocol):
    async def open(self, generator: random.Random) -> None: ...

    def configure(self, lanes: Mapping[int, Lane]) -> None: ...

    def sample(self) -> Iterator[tuple[float, ...]]:
        """For each lane: the fields of `QUEUE_SAMPLE` after the time, and any flow's bytes served that it knows."""

    async def close(self) -> tuple[dict[str, Any], NDArray[Any]]:
        """How well the links held, and the packets that they dropped."""


def _worst(rates: Sequence[float | None]) -> float | None:
    return max((rate for rate in rates if rate is not None), key=lambda rate: abs(rate - 1), default=None)


class Emulated:
    def __init__(self, scenario: Scenario, bench: Bench, emulator: Emulator) -> None:
        self._scenario, self._bench, self._emulator = scenario, bench, emulator
        self._lanes: dict[int, EmulatedLane] = {}

    async def open(self, generator: random.Random) -> None:
        for number, lane in self._scenario.lanes.items():
            self._lanes[number] = self._emulator.open(
                self._bench.wires, number, lane, generator.getrandbits(62)
            )

    def configure(self, lanes: Mapping[int, Lane]) -> None:
        for number, lane in lanes.items():
            self._lanes[number].configure(lane)

    def sample(self) -> Iterator[tuple[float, ...]]:
        return ((number, *lane.counters(len(self._scenario.running))) for number, lane in self._lanes.items())

    async def close(self) -> tuple[dict[str, Any], NDArray[Any]]:
        lanes, self._lanes = self._lanes, {}
        for lane in lanes.values():
            lane.stop()
        while not all(lane.stopped for lane in lanes.values()):
            await asyncio.sleep(0.001)
        self._emulator.collect_drops()
        measured = {
            "lateness_p50": max((lane.lateness(0.5) for lane in lanes.values()), default=0.0),
            "lateness_p99": max((lane.lateness(0.99) for lane in lanes.values()), default=0.0),
            "achieved_rate": _worst([lane.achieved_rate() for lane in lanes.values()]),
            "emulator_drops": sum(lane.lost_frames() for lane in lanes.values()),
        }
        drops = [np.zeros(0, runs.DROP)]
        for number, lane in lanes.items():
            self._emulator.release(lane)
            if lane.drops:
                logged = np.concatenate(lane.drops)
                drops.append(np.zeros(len(logged), runs.DROP))
                for name in runs.DROP.names or ():
                    drops[-1][name] = number if name == "lane" else logged[name]
        return measured, np.sort(np.concatenate(drops), order="time")


class InKernel:
    """The kernel tells neither how late a packet was, nor whose packet it served or dropped."""

    def __init__(self, states: Sequence[Scenario], bench: Bench) -> None:
        self._scenario, self._bench = states[0], bench
        self._with_netem = any(lane.needs_netem for state in states for lane in state.lanes.values())
        self._lanes: Mapping[int, Lane] = self._scenario.lanes
        self._links: KernelLinks | None = None
        self._before = dict.fromkeys(self._lanes, Counters(0, 0, 0)), time.monotonic()
        self._busy = dict.fromkeys(self._lanes, 0.0)
        self._backlogged = {
            number: np.zeros(2) for number in self._lanes
        }  # seconds: of work done, and passed

    async def open(self, generator: random.Random) -> None:
        def build() -> KernelLinks:
            self._bench.wires.close()
            links = KernelLinks(self._bench.blueprint, self._bench.lab.wires, self._with_netem)
            links.configure(self._lanes)
            return links

        self._links = await asyncio.to_thread(build)

    def configure(self, lanes: Mapping[int, Lane]) -> None:
        assert self._links
        self._links.configure(lanes)
        self._lanes = lanes

    def sample(self) -> Iterator[tuple[float, ...]]:
        if not self._links:
            return
        (before, then), counted, now = self._before, self._links.counters(), time.monotonic()
        self._before = counted, now
        for number, (backlog, served, dropped) in counted.items():
            lane = self._lanes[number]
            work = (served - before[number].served) * 8 / lane.rate if lane.rate else 0.0
            self._busy[number] += work
            if min(backlog, before[number].backlog) > lane.queue / 2:
                self._backlogged[number] += work, now - then
            yield number, backlog, self._busy[number], served, dropped, 0

    async def close(self) -> tuple[dict[str, Any], NDArray[Any]]:
        links, self._links = self._links, None
        if links:
            links.close()
        rates = [work / passed for work, passed in self._backlogged.values() if passed > _LEAST_BACKLOGGED]
        measured = {
            "lateness_p50": None,
            "lateness_p99": None,
            "achieved_rate": _worst(rates),
            "emulator_drops": 0,
        }
        return measured, np.zeros(0, runs.DROP)
