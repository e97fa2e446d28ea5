"""Campaigns on a real Dask scheduler and workers, on loopback."""

import json
import socket
import sys
import time

import pytest
from factory.support import TCPLAB, assert_complete, finished, tiny, wait_for

from tcplab.core import InputError, TcplabError
from tcplab.scenarios import estimate, load_sweeps, run, station
from tcplab.scenarios.jobs import job_for

pytest.importorskip("distributed")
from tcplab.core import cluster

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
DASK = (sys.executable, "-m", "dask")
# The worker gets an empty folder in the place of the campaign's, so that they share no file.
APART = (
    "unshare",
    "--user",
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    'mount -t tmpfs tmpfs "$0" && exec "$@"',
)


@pytest.mark.emulation
def test_workers_that_share_no_files_and_one_is_killed(family, tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / "link.trace").write_text("6\n12\n")
    link = {"bottleneck": {"trace": "link.trace", "rtt": "80 ms"}}
    scenario, out, card = tiny(home, runs=10, topology=link), home / "out", tmp_path / "scheduler.json"
    family.start(*DASK, "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", card)
    worker = (
        *APART,
        home,
        *DASK,
        "worker",
        *LOOPBACK,
        "--no-nanny",
        "--scheduler-file",
        card,
        "--local-directory",
    )
    doomed, _ = (family.start(*worker, tmp_path / name) for name in ("doomed", "lasting"))
    address = json.loads(wait_for(lambda: card.exists() and card.read_text()))["address"]
    campaign = family.start(*TCPLAB, "run", scenario, "-o", out, "--cluster", address, "--jobs", 2)
    wait_for(lambda: finished(out) and list(tmp_path.glob("doomed/**/sender*")))
    doomed.kill()
    _, message = campaign.communicate()
    assert campaign.returncode == 0, message
    assert "others take over" in message and "Traceback" not in message
    assert_complete(out, 10)
    wait_for(
        lambda: (
            not family.members("tcplab.scenarios.engine") and not list(tmp_path.glob("lasting/**/tcplab-*"))
        )
    )
    assert not family.members("tcplab.topologies.lab_process")


class Worker:
    def __init__(self, folder):
        self.local_directory = str(folder)


def set_up(scenario, version=None):
    options = {"largest_mtu": 1500, "max_labs": 1, "keep_captures": True}
    return station.Setup(version or station.version("tcplab"), estimate(scenario), options)


@pytest.mark.emulation
def test_a_worker_stops_when_the_campaign_falls_silent(tmp_path, monkeypatch):
    monkeypatch.setattr(station, "LEASE", 0.5)
    scenario = tiny(tmp_path, duration="60 s")
    job, began = job_for(load_sweeps(scenario)[0].plan(0), "long"), time.monotonic()
    assert not station.exchange("a", set_up(scenario), [job], True, Worker(tmp_path))["failure"]
    assert list(tmp_path.glob("tcplab-*"))
    wait_for(lambda: not list(tmp_path.glob("tcplab-*")))
    assert time.monotonic() - began < 60


def test_a_worker_with_another_version_takes_no_runs(tmp_path):
    report = station.exchange("b", set_up(tiny(tmp_path), "0.0.0"), [], True, Worker(tmp_path))
    assert "the campaign 0.0.0" in report["failure"]


def test_an_address_without_a_scheduler(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 0.2)
    with socket.socket() as closed, pytest.raises(TcplabError, match="no Dask scheduler answers"):
        closed.bind(("127.0.0.1", 0))
        run(tiny(tmp_path), tmp_path / "out", cluster=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    for mistyped in ("tpc://127.0.0.1:1", ""):
        with pytest.raises(InputError, match="is not an address"):
            run(tiny(tmp_path), tmp_path / "out", cluster=mistyped)
    with pytest.raises(InputError, match="needs a certificate"):
        run(tiny(tmp_path), tmp_path / "out", cluster="tls://127.0.0.1:1")
