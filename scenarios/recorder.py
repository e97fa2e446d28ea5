"""Records jobs on this machine, repeating at a lower load those whose links did not hold."""

import os
import platform
import shutil
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..core import TcplabError, words
from ..labeling import fidelity
from ..labeling.rows import complete
from ..labeling.runs import Run
from .admission import Admission
from .engine.client import EngineClient
from .jobs import Job, RunsFailed

_EASE_BY_ATTEMPT = (1.0, 0.6, 0.25, 0.1)
_MAX_UNSCORED = 400


@cache
def _system() -> dict[str, str]:
    packages = ("tcplab", "mininet", "numpy", "numba", "pyarrow")
    machine = {
        "kernel": platform.release(),
        "machine": platform.machine(),
        "python": platform.python_version(),
    }
    return machine | {name: version(name) for name in packages}


def _give_way() -> None:
    """On Linux a priority belongs to one thread, so scoring yields to the labs and the caller keeps its own."""
    thread = threading.get_native_id()
    os.setpriority(os.PRIO_PROCESS, thread, min(os.getpriority(os.PRIO_PROCESS, thread) + 10, 19))


class Recorder:
    def __init__(self, drafts: Path, largest_mtu: int, max_labs: int | None, keep_captures: bool) -> None:
        self._drafts, self._largest_mtu = drafts.resolve(), largest_mtu
        self._max_labs, self._keep_captures = max_labs, keep_captures
        self._scoring: deque[Future[Run]] = deque()
        self._failure = ""

    def record(self, jobs: Iterable[Job], cancelled: Callable[[], bool] = lambda: False) -> Generator[Run]:
        """Yields each run once it is whole, in a folder of its own under `drafts`."""
        self._cancelled = cancelled
        scorers = ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) // 4), initializer=_give_way)
        try:
            with closing(EngineClient(self._largest_mtu)) as engine:
                for attempt in range(1, len(_EASE_BY_ATTEMPT) + 1):
                    missed: list[Job] = []
                    yield from self._attempt(engine, scorers, iter(jobs), attempt, missed)
                    jobs = missed
            while self._scoring:
                yield self._scoring.popleft().result()
            if missed:
                others = f"; {words.count(len(missed), 'run')} failed in all" * (len(missed) > 1)
                raise RunsFailed(self._failure + others)
        finally:
            scorers.shutdown(cancel_futures=True)

    def _attempt(
        self,
        engine: EngineClient,
        scorers: ThreadPoolExecutor,
        jobs: Iterator[Job],
        attempt: int,
        missed: list[Job],
    ) -> Iterator[Run]:
        admission = Admission(self._max_labs, _EASE_BY_ATTEMPT[attempt - 1])
        running: dict[str, Job] = {}
        is_last = attempt == len(_EASE_BY_ATTEMPT)
        waiting = next(jobs, None)
        while waiting or running:
            while waiting and admission.admits(waiting["packet_rate"]) and len(self._scoring) < _MAX_UNSCORED:
                engine.start(waiting, self._drafts / waiting["record"]["run"], cautious=attempt > 1)
                admission.add(name := waiting["record"]["run"], waiting["packet_rate"])
                running[name], waiting = waiting, next(jobs, None)
            message = engine.receive()
            if self._cancelled():
                raise TcplabError("the campaign was called off")
            if message["event"] == "load":
                admission.observe(message)
            elif message["event"] == "started":
                admission.started(message["run"])
            else:
                admission.remove(message["run"])
                job = running.pop(message["run"])
                if message["event"] == "failed":
                    self._failure = f"run {message['run']} failed: {message['error']}"
                    if message["fatal"]:
                        raise TcplabError(self._failure)
                record = (
                    job["record"] | {"attempts": attempt, "system": _system()} | message.get("measured", {})
                )
                if message["event"] == "recorded" and (is_last or not fidelity.fault(record)):
                    self._scoring.append(scorers.submit(self._complete, record))
                else:
                    shutil.rmtree(self._drafts / message["run"])
                    missed.append(job)
            while self._scoring and self._scoring[0].done():
                yield self._scoring.popleft().result()

    def _complete(self, record: dict[str, Any]) -> Run:
        run = Run(self._drafts / record["run"], record)
        complete(run)
        for capture in () if self._keep_captures else run.captures.values():
            capture.unlink()
        return Run(run.folder, record)  # without the counters, which would otherwise stay in memory
