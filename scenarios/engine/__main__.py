"""Takes runs from standard input and reports on standard output, one JSON object a line.

It is the first process of its sandbox and ends when its input does, so no lab outlives the campaign.
"""

import asyncio
import errno
import gc
import json
import os
import resource
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ...collectors.recording import capture
from ...core import TcplabError
from ...topologies.emulator import Emulator
from .. import timeline
from ..admission import emulator_loops
from . import wtcp_loop
from .benches import Benches, Needs
from .links import Emulated, InKernel
from .pump import Pump
from .recording import Recording

SAMPLE_INTERVAL = 0.04
_SAMPLES_PER_REPORT = 5


def _say(**message: Any) -> None:
    print(json.dumps(message), flush=True)


class Engine:
    def __init__(self, largest_mtu: int) -> None:
        capture.compile_now()
        wtcp_loop.compile_now()
        # One loop carries dozens of labs; each further core runs another copy of it.
        self._packet_rates = {Emulator(largest_mtu): 0.0 for _ in range(emulator_loops())}
        self._pump, self._benches = Pump(), Benches()
        self._playing: set[Recording] = set()

    async def record(self, job: dict[str, Any]) -> None:
        try:
            await self._record(job)
        except OSError as error:
            fatal = error.errno in (errno.ENOSPC, errno.EDQUOT)
            _say(event="failed", run=job["run"], error=str(error.strerror or error), fatal=fatal)
        except TcplabError as error:
            _say(event="failed", run=job["run"], error=str(error), fatal=False)
        except Exception:
            _say(event="failed", run=job["run"], error=traceback.format_exc(), fatal=True)

    async def _record(self, job: dict[str, Any]) -> None:
        states = timeline.states(job["scenario"], {"read_trace": job["traces"].__getitem__})
        bench, reusable = await self._benches.take(Needs.of(states, job["cautious"])), False
        emulator = min(self._packet_rates, key=self._packet_rates.__getitem__)
        first, in_kernel = states[0][1], timeline.uses_kernel_links(states)
        links = (
            InKernel([state for _, state in states], bench) if in_kernel else Emulated(first, bench, emulator)
        )
        recording = Recording(states, job["seed"], Path(job["folder"]), bench, links, self._pump)
        self._packet_rates[emulator] += job["packet_rate"]
        self._playing.add(recording)
        try:
            _say(event="started", run=job["run"])
            measured = await recording.play()
            measured |= {"shaping": "kernel" if in_kernel else "emulator", "earlier_runs_in_lab": bench.uses}
            bench.uses += 1
            reusable = not (in_kernel or first.runs_programs)  # either leaves the lab changed
            _say(event="recorded", run=job["run"], measured=measured)
        finally:
            self._playing.remove(recording)
            self._packet_rates[emulator] -= job["packet_rate"]
            await self._benches.give_back(bench, reusable)

    async def watch(self) -> None:
        while True:
            seconds, sent, late = map(sum, zip(*map(Emulator.load, self._packet_rates), strict=True))
            _say(event="load", time=time.monotonic(), cpu=seconds, sent=sent, late=late)
            for _ in range(_SAMPLES_PER_REPORT):
                began = time.monotonic()
                for emulator in self._packet_rates:
                    emulator.collect_drops()
                for recording in self._playing:
                    recording.sample(time.time())
                await asyncio.sleep(max(began + SAMPLE_INTERVAL - time.monotonic(), 0.005))


async def _serve(largest_mtu: int) -> None:
    loop, jobs = asyncio.get_running_loop(), asyncio.StreamReader(limit=2**28)
    loop.set_default_executor(ThreadPoolExecutor(max_workers=64))
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(jobs), sys.stdin)
    engine = Engine(largest_mtu)
    gc.freeze()  # a full collection over the libraries' objects would delay the sampling
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(engine.watch())
        while line := await jobs.readline():
            tasks.create_task(engine.record(json.loads(line)))
        os._exit(0)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    try:
        asyncio.run(_serve(int(sys.argv[1])))
    except* BrokenPipeError:
        os._exit(0)
