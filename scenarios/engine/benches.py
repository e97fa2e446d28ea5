"""Labs with their rings attached. Building one costs more than a run's traffic, so runs reuse them."""

import asyncio
import os
from typing import NamedTuple

from ...collectors.recording.capture import LONGEST_HEADERS
from ...core.ring import Ring
from ...topologies.blueprint import Blueprint, Port
from ...topologies.emulator import Wires
from ...topologies.lab import Lab
from ..schema import Scenario

_MAX_IDLE = 64
_RING_SIZES = (256, 1024, 4096, 16_384)
_LARGEST_RING = 2**25


class Needs(NamedTuple):
    blueprint: Blueprint
    captured: frozenset[tuple[str, Port]]
    slots: int

    @classmethod
    def of(cls, states: list[tuple[float, Scenario]]) -> "Needs":
        """A sender can emit its whole window at once, and a capture's ring must last between two drains."""
        first = states[0][1]
        frame = first.paths[0].frame
        frames = max(
            max(
                state.packet_rate / 4,
                path.bdp_packets + sum(state.lanes[lane].queue for lane in path.forward) / frame,
            )
            for _, state in states
            for path in state.paths
        )
        sizes = [size for size in _RING_SIZES if size * frame <= _LARGEST_RING]
        slots = next((size for size in sizes if size >= frames), sizes[-1])
        needed = {port.node for port in first.capture_ports.values()}
        needed |= {host for _, flow in first.running for host in (flow.source, flow.target)}
        blueprint = first.network.blueprint
        if not first.hosts.offloads:  # otherwise, a router must cut the sender's large packets up
            blueprint = blueprint.bypassing_idle_routers(needed)
        return cls(blueprint, frozenset(first.capture_ports.items()), slots)


class Bench:
    def __init__(self, needs: Needs) -> None:
        self.needs, self.lab = needs, Lab(needs.blueprint)
        self.wires = Wires(needs.blueprint, self.lab.wires, needs.slots)
        self.taps = {}
        for point, port in needs.captured:
            with self.lab.nodes[port.node].entered():
                self.taps[point] = Ring(port.interface, LONGEST_HEADERS, 8 * needs.slots)

    def close(self) -> None:
        for attached in (*self.taps.values(), self.wires, self.lab):
            attached.close()


class Benches:
    def __init__(self) -> None:
        self._idle: list[Bench] = []
        self._builders = asyncio.Semaphore(4 * len(os.sched_getaffinity(0)))

    async def take(self, needs: Needs) -> Bench:
        if found := self._reuse(needs):
            return found
        async with self._builders:
            return self._reuse(needs) or await asyncio.to_thread(Bench, needs)

    async def give_back(self, bench: Bench, reusable: bool) -> None:
        if not reusable:
            return await asyncio.to_thread(bench.close)
        self._idle.append(bench)
        if len(self._idle) > _MAX_IDLE:
            await asyncio.to_thread(self._idle.pop(0).close)
        return None

    def _reuse(self, needs: Needs) -> Bench | None:
        fitting = [
            bench
            for bench in self._idle
            if bench.needs[:2] == needs[:2] and bench.needs.slots >= needs.slots and bench.lab.alive
        ]
        if not fitting:
            return None
        self._idle.remove(smallest := min(fitting, key=lambda bench: bench.needs.slots))
        return smallest
