"""One run in one lab: sets it up, plays its flows and timeline, and keeps what was measured."""

import asyncio
import contextlib
import random
import time
from pathlib import Path
from typing import Any

import numpy as np

from ...collectors.recording import tcp_info
from ...collectors.recording.capture import CaptureFile
from ...core import TcplabError
from ...labeling import runs
from ..hosts import set_up_hosts
from ..schema import Scenario
from .benches import Bench
from .connection import amount_in_bytes
from .links import Links
from .pump import Pump
from .stage import Log, Stage


def _widest_window(states: list[Scenario], flow: int) -> int | None:
    """For a flow whose window a timeline changes: its highest cap, or twice what its path holds if that is more.

    TCP never takes back a window that it has offered, so an unbounded one would outlast any later cap.
    """
    caps = {getattr(state.running[flow][1], "receive_window", None) for state in states}
    if len(caps) == 1:
        return None
    held = max(state.bytes_held(state.paths[flow]) for state in states)
    return max(round(2 * held), *(amount_in_bytes(cap, states[0].paths[flow]) for cap in caps if cap))


class Recording:
    def __init__(
        self,
        states: list[tuple[float, Scenario]],
        seed: int,
        folder: Path,
        bench: Bench,
        links: Links,
        pump: Pump,
    ) -> None:
        self._states, self._scenario = states, states[0][1]
        self._folder, self._bench, self._links, self._pump = folder, bench, links, pump
        self._random = random.Random(seed)
        self._log = Log(folder)
        self._captures: dict[str, CaptureFile] = {}
        self._queue_samples: list[tuple[float, ...]] = []
        self._changes: list[float] = []
        self._failure: OSError | None = None
        self._stages = [
            Stage(number, flow, path, bench.lab, pump, self._log, self._random.getrandbits(62))
            for number, ((_, flow), path) in enumerate(
                zip(self._scenario.running, self._scenario.paths, strict=True)
            )
        ]
        for stage in self._stages:
            stage.widest_window = _widest_window([state for _, state in states], stage.number)

    def sample(self, now: float) -> None:
        for stage in self._stages:
            stage.sample(now)
        self._queue_samples += [(now, *row) for row in self._links.sample()]
        try:
            for capture in self._captures.values():
                capture.drain()
        except OSError as error:  # a full disk fails this run, and not the sampling of all
            self._failure = error

    async def play(self) -> dict[str, Any]:
        """Writes the captures and counters, and returns what the run's record needs."""
        hosts = {host for _, flow in self._scenario.running for host in (flow.source, flow.target)}
        set_up_hosts(
            (state for _, state in self._states), {name: self._bench.lab.nodes[name] for name in hosts}
        )
        stalled, clock_offset = self._pump.stalled, time.time() - time.monotonic()
        try:
            await self._links.open(self._random)
            for point, port in self._scenario.capture_ports.items():
                file = self._folder / f"{point}{runs.CAPTURE_SUFFIX}"
                self._captures[point] = CaptureFile(self._bench.taps[port], file)
            self.sample(started := time.time())
            await self._play_flows()
            self.sample(ended := time.time())
            captures, self._captures = self._captures, {}
            missed = sum(capture.close() for capture in captures.values())
        finally:
            await asyncio.gather(*(stage.close() for stage in self._stages))
            held, drops = await self._links.close()
        if self._failure:
            raise self._failure
        if not self._bench.lab.alive:
            raise TcplabError("its lab crashed")
        await asyncio.to_thread(runs.write_counters, self._folder, **self._counters(), drops=drops)
        clock_step = abs(time.time() - time.monotonic() - clock_offset)
        measured = {
            "capture_drops": missed,
            "traffic_stalled": self._pump.stalled - stalled,
            "clock_step": clock_step,
        }
        return {
            "started": started, "ended": ended, "changes": sorted(self._changes),
            "connections": self._log.connections, "fidelity": held | measured,
        }  # fmt: skip

    async def _play_flows(self) -> None:
        flows = {asyncio.create_task(self._play_flow(stage)): stage for stage in self._stages}
        pending = {*flows, asyncio.create_task(self._play_timeline())}
        try:
            while any(stage.flow.time_limit and task in pending for task, stage in flows.items()):
                done, pending = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
                for task in done:
                    task.result()
        finally:
            for task in pending:
                task.cancel()
            await asyncio.gather(*pending, return_exceptions=True)

    async def _play_flow(self, stage: Stage) -> None:
        await asyncio.sleep(stage.flow.start)
        self._changes.append(time.time())
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(stage.flow.time_limit):
                await stage.flow.drive(stage)
        self._changes.append(time.time())
        await stage.close()

    async def _play_timeline(self) -> None:
        begun = time.monotonic()
        for at, state in self._states[1:]:
            await asyncio.sleep(begun + at - time.monotonic())
            self._changes.append(time.time())
            # Sizes in BDP keep the RTT that they started with.
            self._links.configure(state.network.lanes(self._scenario.paths[0].rtt))
            for stage, (_, flow) in zip(self._stages, state.running, strict=True):
                if flow != stage.flow:
                    stage.flow = flow
                    flow.adjust(stage)

    def _counters(self) -> dict[str, Any]:
        samples, queues = np.array(self._queue_samples), np.zeros(len(self._queue_samples), runs.QUEUE_SAMPLE)
        for column, name in enumerate(runs.QUEUE_SAMPLE.names or ()):
            queues[name] = samples[:, column]
        return {
            "tcp_info": tcp_info.table(self._log.samples),
            "queues": queues,
            "served_by_flow": samples[:, len(runs.QUEUE_SAMPLE.names or ()) :].astype(np.int64),
        }
