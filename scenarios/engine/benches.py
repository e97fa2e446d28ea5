"""Labs with their rings attached. Building one costs more than a run's traffic, so runs reuse them."""

import asyncio
import os
from typing import NamedTuple

from ...collectors.recording.capture import LONGEST_HEADERS
from ...core.ring import Ring
from ...topologies.blueprint import Blueprint, Port
from ...topologies.emulator import Wires
from ...topologies.lab import Lab
from ..admission import most_labs
from ..schema import Scenario
from ..timeline import uses_kernel_links

_RING_SIZES = (512, 2048, 8192, 32_768)
_LARGEST_RING = 2**26


class Needs(NamedTuple):
    blueprint: Blueprint
    captured: frozenset[Port]
    slots: int

    @classmethod
    def of(cls, states: list[tuple[float, Scenario]], cautious: bool) -> "Needs":
        """A capture's ring must last between two drains. A `cautious` ring also holds a sender's whole window.

        Such bursts are rare, and setting up a large ring can make other labs late.
        """
        first = states[0][1]
        frame = first.paths[0].frame
        frames = max(
            max(state.packet_rate / 10, cautious * state.bytes_held(path) / frame)
            for _, state in states
            for path in state.paths
        )
        sizes = [size for size in _RING_SIZES if size * frame <= _LARGEST_RING]
        slots = next((size for size in sizes if size >= frames), sizes[-1])
        needed = {port.node for port in first.capture_ports.values()}
        needed |= {host for _, flow in first.running for host in (flow.source, flow.target)}
        blueprint = first.network.blueprint
        # Routers cut a sender's large packets up, part its socket from a kernel queue, and answer traceroute.
        if not (first.hosts.offloads or uses_kernel_links(states) or first.runs_programs):
            blueprint = blueprint.bypassing_idle_routers(needed)
        return cls(blueprint, frozenset(first.capture_ports.values()), slots)


class Bench:
    def __init__(self, needs: Needs) -> None:
        self.blueprint, self.slots, self.lab = needs.blueprint, needs.slots, Lab(needs.blueprint)
        self.wires = Wires(self.blueprint, self.lab.wires, self.slots)
        self.taps: dict[Port, Ring] = {}
        self.uses = 0
        self.refit(needs)

    def _detach(self) -> None:
        for tap in self.taps.values():
            tap.close()
        self.wires.close()

    def serves(self, needs: Needs) -> bool:
        return self.taps.keys() >= needs.captured and self.slots >= needs.slots

    def refit(self, needs: Needs) -> None:
        if self.slots < needs.slots:
            self._detach()
            self.slots, self.taps = needs.slots, {}
            self.wires = Wires(self.blueprint, self.lab.wires, self.slots)
        for port in needs.captured - self.taps.keys():
            with self.lab.nodes[port.node].entered():
                self.taps[port] = Ring(port.interface, LONGEST_HEADERS, 8 * self.slots)

    def close(self) -> None:
        self._detach()
        self.lab.close()


class Benches:
    def __init__(self) -> None:
        self._idle: list[Bench] = []
        self._builders = asyncio.Semaphore(4 * len(os.sched_getaffinity(0)))
        self._most_idle = most_labs() // 2

    async def take(self, needs: Needs) -> Bench:
        if not (bench := self._reuse(needs)):
            async with self._builders:
                bench = self._reuse(needs) or await asyncio.to_thread(Bench, needs)
        if not bench.serves(needs):
            await asyncio.to_thread(bench.refit, needs)
        return bench

    async def give_back(self, bench: Bench, reusable: bool) -> None:
        if not reusable:
            return await asyncio.to_thread(bench.close)
        self._idle.append(bench)
        if len(self._idle) > self._most_idle:
            await asyncio.to_thread(self._idle.pop(0).close)
        return None

    def _reuse(self, needs: Needs) -> Bench | None:
        alike = [bench for bench in self._idle if bench.blueprint == needs.blueprint and bench.lab.alive]
        if not alike:
            return None
        best = min(alike, key=lambda bench: (not bench.serves(needs), bench.slots, len(bench.taps)))
        self._idle.remove(best)
        return best
