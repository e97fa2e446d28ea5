"""Spreads runs over the workers of a Dask cluster. Jobs go out and files come back over its connections."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import uuid4

from ..core import TcplabError, words
from ..core.cluster import PATIENCE, open_client
from ..labeling.runs import Run, open_run
from . import station
from .estimates import Estimate
from .jobs import Job

_POLL = 0.25
_BACKLOG = 8  # jobs that wait at a worker: enough for one poll, and too few to leave others idle at the end
_SILENCE = 120.0
_MAX_LOSSES = 3


@dataclass
class _Post:
    """A worker, and the runs that it owes us."""

    address: str
    session: str = field(default_factory=lambda: uuid4().hex)
    owed: dict[str, Job] = field(default_factory=dict)
    backlog: int | None = None
    """How many of its jobs have not started; None until it has answered once."""
    call: Future[Any] | None = None
    called_at: float = 0.0


class ClusterRecorder:
    """Like `Recorder`. A run counts only when it arrives from the worker that now owes it, so never twice."""

    def __init__(
        self,
        address: str,
        drafts: Path,
        estimates: list[Estimate],
        options: dict[str, Any],
        warn: Callable[[str], None],
    ) -> None:
        """`options` are the keyword arguments of each worker's `Recorder`."""
        self._address, self._drafts, self._warn = address, drafts, warn
        self._setup = station.Setup(version("tcplab"), estimates, options)
        self._backlog = min(options["max_labs"] or _BACKLOG, _BACKLOG)
        self._posts: dict[str, _Post] = {}
        self._unfit: dict[str, str] = {}
        self._losses: dict[str, int] = {}
        self._waiting: deque[Job] = deque()

    def record(self, jobs: Iterable[Job]) -> Generator[Run]:
        with open_client(self._address) as self._client:
            try:
                yield from self._record(jobs)
            finally:
                self._dismiss(list(self._posts.values()))

    def _record(self, jobs: Iterable[Job]) -> Generator[Run]:
        unsent, staffed_at = iter(jobs), time.monotonic()
        while True:
            wanted = self._backlog * (len(self._posts) + 1) + 1
            self._waiting.extend(islice(unsent, max(wanted - len(self._waiting), 0)))
            if not self._waiting and not any(post.owed for post in self._posts.values()):
                return
            self._take_attendance()
            if self._posts:
                staffed_at = time.monotonic()
            elif time.monotonic() - staffed_at > PATIENCE:
                raise TcplabError("the cluster has no workers")
            for post in list(self._posts.values()):
                yield from self._hear(post)
            self._deal()
            time.sleep(_POLL)

    def _take_attendance(self) -> None:
        """Workers may join and leave at any time."""
        try:
            present = self._await(self._client.nthreads).result(PATIENCE)
        except Exception:  # whichever way Dask finds out
            raise TcplabError(f"lost the connection to the Dask scheduler at {self._address}") from None
        for address in self._posts.keys() - present.keys():
            self._lose(self._posts[address], "it left the cluster")
        for address in present.keys() - self._posts.keys() - self._unfit.keys():
            self._posts[address] = _Post(address)
        if present and not self._posts:
            address = min(present)
            raise TcplabError(f"no worker can record runs; {address}: {self._unfit[address]}")

    def _hear(self, post: _Post) -> Generator[Run]:
        if not post.call:
            return
        if not post.call.done():
            if time.monotonic() - post.called_at > _SILENCE:
                self._lose(post, "it does not answer")
            return
        call, post.call = post.call, None
        try:
            report: station.Report = call.result()[post.address]
        except Exception as error:  # Dask passes on whatever broke the call, often as mere text
            if "No module named" in str(error):
                self._lose(post, "this version of tcplab is not installed there", for_good=True)
            else:
                self._lose(post, f"the connection broke ({type(error).__name__})")
            return
        post.backlog = report["backlog"]
        for name, files in report["runs"].items():
            if post.owed.pop(name, None):
                self._losses.pop(post.address, None)
                yield self._unpack(name, files)
        if report["failure"]:
            self._lose(post, report["failure"], for_good=True)

    def _deal(self) -> None:
        # A worker gets jobs only once it has shown that it can record them.
        share = math.ceil(len(self._waiting) / max(len(self._posts), 1))
        for post in self._posts.values():
            if post.call:
                continue
            room = 0 if post.backlog is None else self._backlog - post.backlog
            jobs = [self._waiting.popleft() for _ in range(min(room, share, len(self._waiting)))]
            post.owed |= {job["record"]["run"]: job for job in jobs}
            setup = self._setup if post.backlog is None else None
            post.call = self._call(post, station.exchange, setup, jobs, bool(self._waiting))
            post.called_at = time.monotonic()

    def _lose(self, post: _Post, cause: str, for_good: bool = False) -> None:
        del self._posts[post.address]
        if post.call:
            post.call.cancel()
        self._call(post, station.dismiss)
        self._waiting.extendleft(post.owed.values())
        self._losses[post.address] = self._losses.get(post.address, 0) + 1
        if for_good or self._losses[post.address] == _MAX_LOSSES:
            self._unfit[post.address] = cause
        if post.owed or for_good:
            handed_on = f"; others take over {words.count(len(post.owed), 'run')}" if post.owed else ""
            self._warn(f"worker {post.address}: {cause}{handed_on}")

    def _dismiss(self, posts: list[_Post]) -> None:
        """A worker that misses this stops by itself when its lease runs out."""
        deadline = time.monotonic() + 3
        for call in [self._call(post, station.dismiss) for post in posts]:
            with suppress(Exception):
                call.result(max(deadline - time.monotonic(), 0))

    def _unpack(self, name: str, files: dict[str, bytes]) -> Run:
        (folder := self._drafts / name).mkdir(parents=True)
        for file, content in files.items():
            (folder / Path(file).name).write_bytes(content)
        return open_run(folder)

    def _call(self, post: _Post, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Not as a task, which would queue behind the cluster's other work and be retried elsewhere."""
        return self._await(
            lambda: self._client.run(function, post.session, *arguments, workers=[post.address])
        )

    def _await(self, request: Callable[[], Any]) -> Future[Any]:
        """In the client's own loop its methods do not block, so one slow worker holds up no other."""

        async def ask() -> Any:
            return await request()

        return asyncio.run_coroutine_threadsafe(ask(), self._client.loop.asyncio_loop)
