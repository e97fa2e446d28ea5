"""Sites and hubs on the workers of a Dask cluster. A hub runs beside the first of its sites."""

import logging
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from ...core import InputError, TcplabError
from ...core.cluster import PATIENCE, open_client
from . import worker
from .network import Interrupted, Parcel, Unit, gather
from .rows import dataset_file

# isort: split
# Only now, since core.cluster says what to install where Dask is missing.
import dask
import distributed

_POLL = 0.25


@dataclass
class _Placement:
    name: str
    path: str
    fingerprint: str
    address: str


@contextmanager
def connect(files: Sequence[Path], address: str | None) -> Iterator["Cluster"]:
    with ExitStack() as stack:
        target = address or stack.enter_context(_local_cluster(len(files)))
        cluster = Cluster(stack.enter_context(open_client(target)), local=address is None)
        stack.callback(cluster.close)
        try:
            cluster.open([str(file) for file in files])
            yield cluster
        except (OSError, distributed.CancelledError) as error:
            raise TcplabError(f"lost the connection to the cluster, so there is no tree: {error}") from None


def _local_cluster(sites: int) -> Any:
    """Workers in this process start at once, and open no port on which others could hand them code."""
    # To name its in-process addresses, Dask would otherwise look up the route to a public host.
    names = distributed.comm.inproc.global_manager
    names._ip = names._ip or "127.0.0.1"
    # Dask always starts a web server, by default on every interface. This one has no pages.
    private = {"protocol": "inproc", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    each = {"cls": distributed.Worker, "options": private | {"nthreads": 1, "memory_limit": 0}}
    with dask.config.set({"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []}):
        return distributed.SpecCluster(
            workers=dict.fromkeys(range(min(sites, os.cpu_count() or 1, 8)), each),
            scheduler={"cls": distributed.Scheduler, "options": private},
            silence_logs=logging.CRITICAL,
        )


def _failure(tasks: Sequence[Any]) -> TcplabError | None:
    """The first fault that is not the loss of a worker."""
    faults = (task.exception() for task in tasks if task.status == "error")
    fault = next((each for each in faults if not isinstance(each, distributed.KilledWorker)), None)
    return TcplabError(f"a worker failed, so there is no tree: {fault!r}") if fault else None


class Cluster:
    def __init__(self, client: Any, local: bool) -> None:
        self.client, self.local = client, local
        self.session = uuid4().hex
        self.names: list[str] = []
        self.idle: list[str] = []
        self._sites: list[_Placement] = []

    def open(self, paths: list[str]) -> None:
        """Each different content of a path is a site: thirty machines may all call theirs `results`."""
        files = [
            os.path.realpath(dataset_file(Path(path))) if self.local else os.path.normpath(path)
            for path in paths
        ]
        for path, count in Counter(files).items():
            if count > 1:
                raise InputError("this file is given twice, so its rows would count twice", path)
        found = self._fingerprints(paths)
        if not found:
            raise TcplabError("the cluster has no workers")
        if silent := [address for address, answer in found.items() if not isinstance(answer, list)]:
            cause = found[silent[0]]
            raise TcplabError(
                f"the worker {silent[0]} cannot look for its files; is tcplab installed there? {cause}"
            )
        workers = self.client.scheduler_info(n_workers=-1)["workers"]
        owners = {address: str(workers.get(address, {}).get("name", address)) for address in found}
        self.idle = sorted(owners[address] for address, answer in found.items() if not any(answer))
        load = Counter[str]()
        for index, path in enumerate(paths):
            holders: dict[str, list[str]] = {}
            for address in sorted(found):
                if fingerprint := found[address][index]:
                    holders.setdefault(fingerprint, []).append(address)
            if not holders:
                raise InputError("no such file or dataset" + " on any worker" * (not self.local), path)
            for fingerprint, addresses in holders.items():
                address = min(addresses, key=load.__getitem__)
                load[address] += 1
                name = path if len(holders) == 1 else f"{path} on {owners[addresses[0]]}"
                self._sites.append(_Placement(name, path, fingerprint, address))
        self.names = [site.name for site in self._sites]
        self._read(range(len(self._sites)))
        self._recover()

    def close(self) -> None:
        if self.client.status == "running":
            with suppress(OSError):
                self.client.run(worker.close_sites, self.session, on_error="ignore")

    def exchange(self, root: Unit, request: bytes, sites: frozenset[int]) -> Parcel:
        tasks: list[Any] = []

        def submit(site: int, function: Any, *arguments: Any) -> Any:
            tasks.append(self._submit(site, function, *arguments))
            return tasks[-1]

        def relay(unit: Unit, received: Any) -> Any:
            host = next(site for site in unit.sites if site in sites)
            if not unit.children:
                return submit(host, partial(worker.answer, self.session, unit.link), received)
            passed = submit(host, worker.pass_down, received)
            return submit(
                host,
                partial(gather, unit.link),
                passed,
                [relay(child, passed) for child in unit.toward(sites)],
            )

        tops = [relay(unit, request) for unit in root.toward(sites)]
        if (parcels := self._results(tops, sites)) is not None:
            return gather(root.link, request, parcels)
        failure = _failure(tasks)
        self.client.cancel(tasks)
        restarted = self._recover()
        if failure and not restarted:
            raise failure
        raise Interrupted(restarted)

    def _submit(self, site: int, function: Any, *arguments: Any) -> Any:
        address, key = self._sites[site].address, f"tcplab-{uuid4().hex}"
        return self.client.submit(function, *arguments, key=key, workers=[address], allow_other_workers=False)

    def _results(self, tasks: Sequence[Any], sites: Iterable[int]) -> list[Any] | None:
        """All results, or None. Dask itself would wait for ever for a worker that is gone."""
        needed = {self._sites[site].address for site in sites}
        while True:
            try:
                with self.client.as_current():
                    distributed.wait(tasks, timeout=_POLL)
                if any(task.status == "error" for task in tasks):
                    return None
                return [task.result(timeout=PATIENCE) for task in tasks]
            except distributed.CancelledError:
                return None
            except TimeoutError:
                if not needed <= self.client.nthreads().keys():
                    return None

    def _fingerprints(self, paths: list[str]) -> dict[str, Any]:
        if self.local:
            return dict.fromkeys(self.client.nthreads(), worker.fingerprints(paths))
        return dict(self.client.run(worker.fingerprints, paths, on_error="return"))

    def _read(self, sites: Sequence[int]) -> None:
        tasks = [
            self._submit(site, worker.open_site, self.session, site, self._sites[site].path) for site in sites
        ]
        for site, refusal in zip(sites, self._results(tasks, sites) or (), strict=False):
            if refusal:
                place = self._sites[site]
                raise InputError(str(refusal).replace(place.path, place.name, 1))
        if failure := _failure(tasks):
            raise failure

    def _recover(self) -> frozenset[int]:
        """Open every lost site again, on any worker that has the very same file, or else name it."""
        restarted: set[int] = set()
        deadline = time.monotonic() + PATIENCE
        while True:
            opened = self.client.run(worker.open_sites, self.session, on_error="ignore")
            lost = {
                index: site
                for index, site in enumerate(self._sites)
                if index not in opened.get(site.address, ())
            }
            if not lost:
                return frozenset(restarted)
            if time.monotonic() > deadline:
                names = ", ".join(site.name for site in lost.values())
                raise TcplabError(
                    f"lost {names}, and no worker could read the same rows again; there is no tree"
                )
            found, back = self._fingerprints([site.path for site in lost.values()]), []
            for place, (index, site) in enumerate(lost.items()):
                for address, answer in found.items():
                    if isinstance(answer, list) and answer[place] == site.fingerprint:
                        site.address = address
                        back.append(index)
                        break
            if back:
                self._read(back)
                restarted.update(back)
            else:
                time.sleep(_POLL)
