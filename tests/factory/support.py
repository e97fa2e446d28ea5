"""Tiny campaigns in processes of their own, and the checks that they leave nothing behind."""

import gzip
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import psutil

from tcplab.labeling import load_dataset, open_runs

TCPLAB = [sys.executable, "-m", "tcplab.cli"]


def tiny(folder, runs=2, rate="2 Mbit/s", duration="0.5 s", **keys):
    scenario = {
        "name": "tiny",
        "topology": {"bottleneck": {"rate": rate, "rtt": "80 ms"}},
        "flows": [{"name": "download", "duration": duration}],
        "runs": runs,
    }
    (file := folder / "tiny.yaml").write_text(json.dumps(scenario | keys))
    return file


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


class Family:
    """Starts processes, and finds them and all their descendants again by a mark in the environment."""

    def __init__(self):
        self.mark, self.interfaces = uuid4().hex, socket.if_nameindex()
        self.started = []

    def start(self, *words, env=(), **options):
        defaults = {
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
            "start_new_session": True,
        }
        environment = os.environ | {"TCPLAB_TEST_MARK": self.mark} | dict(env)
        self.started.append(subprocess.Popen(list(map(str, words)), env=environment, **defaults | options))
        return self.started[-1]

    def members(self, module=None):
        """With `module`, only the Python processes that run it."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("TCPLAB_TEST_MARK") == self.mark:
                    words = process.cmdline()
                    if not module or (module in words and words[0] != "unshare"):
                        found.append(process)
        return found

    def networks(self):
        return {
            link for process in self.members() for link in _links(Path(f"/proc/{process.pid}/ns").glob("net"))
        }

    def assert_gone(self, networks=()):
        """A namespace lasts only while a process is in it, holds it open, or has mounted it."""
        wait_for(lambda: not self.members(), seconds=20)
        held = {
            link
            for pid in psutil.pids()
            for part in ("ns", "fd")
            for link in _links(Path(f"/proc/{pid}/{part}").glob("*"))
        }
        mounts = Path("/proc/self/mountinfo").read_text()
        for network in set(networks) - {str(Path("/proc/self/ns/net").readlink())}:
            assert network not in held and network not in mounts
        assert socket.if_nameindex() == self.interfaces

    def end(self):
        for process in self.members():
            with suppress(psutil.Error):
                process.kill()
        for process in self.started:
            process.communicate()


def _links(paths):
    links = []
    with suppress(OSError):
        for path in paths:
            with suppress(OSError):
                links.append(str(path.readlink()))
    return links


def finished(folder):
    return sorted(folder.glob("runs/*"))


def whole_runs(folder):
    """Opens every file of every run. Returns when each started, by its index."""
    runs = list(open_runs(folder))
    assert len(runs) == len(finished(folder))
    for run in runs:
        assert len(run.counters["tcp_info"])
        assert json.loads((run.folder / "rows.json").read_text())["periods"]
        assert len(gzip.decompress(run.captures["sender"].read_bytes())) > 1000
    started = {run.record["index"]: run.record["started"] for run in runs}
    assert len(started) == len(runs)
    return started


def assert_complete(folder, runs):
    assert sorted(whole_runs(folder)) == list(range(runs))
    table = load_dataset(folder)
    assert table["run"].nunique() == runs
    assert not table.duplicated(["run", "flow", "view", "start"]).any()
    assert {path.name for path in folder.iterdir()} - {".lock"} == {
        "dataset.csv", "dataset.json", "dataset.parquet", "runs",
    }  # fmt: skip
