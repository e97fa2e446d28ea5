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
from ...topologies.emulator import EmulatedLane, Emulator
from ..hosts import set_up_hosts
from ..schema import Scenario
from .benches import Bench
from .pump import Pump
from .stage import Log, Stage


class Recording:
    def __init__(
        self,
        states: list[tuple[float, Scenario]],
        seed: int,
        folder: Path,
        bench: Bench,
        emulator: Emulator,
        pump: Pump,
    ) -> None:
        self._states, self._scenario = states, states[0][1]
        self._folder, self._bench, self._emulator, self._pump = folder, bench, emulator, pump
        self._random = random.Random(seed)
        self._log = Log()
        self._lanes: dict[int, EmulatedLane] = {}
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
            windows = {getattr(state.running[stage.number][1], "receive_window", None) for _, state in states}
            stage.window_will_change = len(windows) > 1

    def sample(self, now: float) -> None:
        for stage in self._stages:
            stage.sample(now)
        for number, lane in self._lanes.items():
            self._queue_samples.append((now, number, *lane.counters(len(self._stages))))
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
            for number, lane in self._scenario.lanes.items():
                self._lanes[number] = self._emulator.open(
                    self._bench.wires, number, lane, self._random.getrandbits(62)
                )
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
            lanes = await self._close_lanes()
        if self._failure:
            raise self._failure
        if not self._bench.lab.alive:
            raise TcplabError("its lab crashed")
        await asyncio.to_thread(runs.write_counters, self._folder, **self._counters(lanes.pop("drops")))
        clock_step = abs(time.time() - time.monotonic() - clock_offset)
        measured = {
            "capture_drops": missed,
            "traffic_stalled": self._pump.stalled - stalled,
            "clock_step": clock_step,
        }
        return {
            "started": started, "ended": ended, "changes": sorted(self._changes),
            "connections": self._log.connections, "fidelity": lanes | measured,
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
            for number, lane in state.network.lanes(self._scenario.paths[0].rtt).items():
                self._lanes[number].configure(lane)
            for stage, (_, flow) in zip(self._stages, state.running, strict=True):
                if flow != stage.flow:
                    stage.flow = flow
                    flow.adjust(stage)

    async def _close_lanes(self) -> dict[str, Any]:
        lanes, self._lanes = self._lanes, {}
        for lane in lanes.values():
            lane.stop()
        while not all(lane.stopped for lane in lanes.values()):
            await asyncio.sleep(0.001)
        self._emulator.collect_drops()
        rates = [rate for lane in lanes.values() if (rate := lane.achieved_rate()) is not None]
        measured = {
            "lateness_p50": max((lane.lateness(0.5) for lane in lanes.values()), default=0.0),
            "lateness_p99": max((lane.lateness(0.99) for lane in lanes.values()), default=0.0),
            "achieved_rate": max(rates, key=lambda rate: abs(rate - 1), default=None),
            "emulator_drops": sum(lane.lost_frames() for lane in lanes.values()),
            "drops": {number: lane.drops for number, lane in lanes.items()},
        }
        for lane in lanes.values():
            self._emulator.release(lane)
        return measured

    def _counters(self, logs: dict[int, list[Any]]) -> dict[str, Any]:
        samples, queues = np.array(self._queue_samples), np.zeros(len(self._queue_samples), runs.QUEUE_SAMPLE)
        for column, name in enumerate(runs.QUEUE_SAMPLE.names or ()):
            queues[name] = samples[:, column]
        drops = [np.zeros(0, runs.DROP)]
        for number, pieces in logs.items():
            for piece in pieces:
                drops.append(np.zeros(len(piece), runs.DROP))
                for name in runs.DROP.names or ():
                    drops[-1][name] = number if name == "lane" else piece[name]
        return {
            "tcp_info": tcp_info.table(self._log.samples),
            "queues": queues,
            "served_by_flow": samples[:, len(runs.QUEUE_SAMPLE) :].astype(np.int64),
            "drops": np.sort(np.concatenate(drops), order="time"),
        }
