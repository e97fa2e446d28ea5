"""A Dask worker's side of a campaign: it records the jobs that it is given, and hands back their files."""

import shutil
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from ..core import TcplabError
from .estimates import Estimate, check_machine
from .jobs import Job

LEASE = 60.0
"""Seconds without a word from the campaign, after which a worker ends its labs and removes its files."""
_REPORT_BYTES = 64_000_000
_TICK = 0.05


class Setup(NamedTuple):
    version: str
    estimates: list[Estimate]
    options: dict[str, Any]


class Report(TypedDict):
    runs: dict[str, dict[str, bytes]]
    """The files of finished runs."""
    backlog: int
    failure: str | None


_stations: dict[str, "Station"] = {}


class Station:
    def __init__(self, session: str, setup: Setup, scratch: str) -> None:
        if setup.version != version("tcplab"):
            raise TcplabError(f"it has tcplab {version('tcplab')}, and the campaign {setup.version}")
        check_machine(setup.estimates)
        self._session, self._options = session, setup.options
        self._folder = Path(tempfile.mkdtemp(prefix="tcplab-", dir=scratch))
        self._jobs: deque[Job] = deque()
        self._finished: deque[Path] = deque()
        self._failure: str | None = None
        self._more_to_come, self.expires = True, time.monotonic() + LEASE
        _stations[session] = self
        threading.Thread(target=self._work, daemon=True).start()

    def exchange(self, jobs: list[Job], more_to_come: bool) -> Report:
        self._jobs.extend(jobs)
        self._more_to_come, self.expires = more_to_come, time.monotonic() + LEASE
        runs, size = {}, 0
        while self._finished and size < _REPORT_BYTES:
            folder = self._finished.popleft()
            runs[folder.name] = {file.name: file.read_bytes() for file in folder.iterdir()}
            size += sum(map(len, runs[folder.name].values()))
            shutil.rmtree(folder)
        return Report(runs=runs, backlog=len(self._jobs), failure=None if self._finished else self._failure)

    def _expired(self) -> bool:
        return time.monotonic() > self.expires

    def _feed(self) -> Iterator[Job]:
        """It ends with the campaign's last job, and the recorder then repeats the runs that did not hold."""
        while (self._more_to_come or self._jobs) and not self._expired():
            if self._jobs:
                yield self._jobs.popleft()
            else:
                time.sleep(_TICK)

    def _work(self) -> None:
        from .recorder import Recorder

        while not self._expired():
            if not self._jobs or self._failure:
                time.sleep(_TICK)
                continue
            try:
                recorder = Recorder(self._folder, **self._options)
                with closing(recorder.record(self._feed(), cancelled=self._expired)) as runs:
                    for run in runs:
                        self._finished.append(run.folder)
            except Exception as error:  # the campaign shows it, and carries on with the other workers
                self._failure = str(error) or repr(error)
        del _stations[self._session]
        shutil.rmtree(self._folder, ignore_errors=True)


def exchange(
    session: str, setup: Setup | None, jobs: list[Job], more_to_come: bool, dask_worker: Any
) -> Report:
    """The first call brings the `setup`. Dask supplies its worker, whose folder it clears after a crash."""
    try:
        station = Station(session, setup, dask_worker.local_directory) if setup else _stations[session]
    except (TcplabError, OSError) as error:
        return Report(runs={}, backlog=0, failure=str(error))
    return station.exchange(jobs, more_to_come)


def dismiss(session: str) -> None:
    with suppress(KeyError):
        _stations[session].expires = 0.0
