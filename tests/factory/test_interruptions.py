"""Whatever stops a campaign, nothing stays behind and the same command finishes it."""

import os
import signal

import pytest
from factory.support import TCPLAB, assert_complete, finished, tiny, wait_for, whole_runs

from tcplab.labeling import open_runs

pytestmark = pytest.mark.emulation


def test_ctrl_c_then_sigkill_then_a_crashed_engine(family, tcplab, tmp_path):
    scenario, out, kept = tiny(tmp_path, runs=12), tmp_path / "out", {}
    stops = [
        (lambda process: os.killpg(process.pid, signal.SIGINT), 1),
        (lambda process: process.kill(), -signal.SIGKILL),
        (lambda _: family.members("tcplab.scenarios.engine")[0].kill(), 1),
    ]
    for stop, status in stops:
        process = family.start(*TCPLAB, "run", scenario, "-o", out, "--jobs", 1)
        wait_for(lambda: len(finished(out)) > len(kept))  # noqa: B023
        for second in (("run", scenario, "-o", out), ("relabel", out)):
            refused = tcplab(*second)
            assert refused.status == 2 and "another tcplab command is using this folder" in refused.err
        networks = family.networks()
        assert len(networks) > 4
        stop(process)
        _, message = process.communicate()
        assert process.returncode == status
        assert "Traceback" not in message
        assert status < 0 or "the same command does the rest" in message
        family.assert_gone(networks)
        assert whole_runs(out).items() > kept.items()
        kept = whole_runs(out)
    assert len(kept) < 12
    assert tcplab("run", scenario, "-o", out, "--jobs", 4).status == 0
    assert_complete(out, 12)
    assert whole_runs(out).items() > kept.items()


def test_the_run_of_a_crashed_lab_is_recorded_again(family, tmp_path):
    out = tmp_path / "out"
    process = family.start(*TCPLAB, "run", tiny(tmp_path, runs=1, duration="1 s"), "-o", out)
    wait_for(lambda: list(out.glob(".unfinished/*/*/sender*")))
    family.members("tcplab.topologies.lab_process")[0].kill()
    assert process.wait() == 0, process.communicate()
    assert next(open_runs(out)).record["attempts"] > 1
    assert_complete(out, 1)
    family.assert_gone()


ON_A_SMALL_DISK = """
mount -t tmpfs -o size=100k tmpfs disk
"$@" -o disk/out --jobs 2 2>message; echo $? >status
cp -r disk/out when-full
mount -o remount,size=10m disk
"$@" -o disk/out --jobs 4 && cp -r disk/out afterwards
"""


def test_a_full_disk(family, tmp_path):
    (tmp_path / "disk").mkdir()
    shell = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", ON_A_SMALL_DISK, "sh"]
    process = family.start(*shell, *TCPLAB, "run", tiny(tmp_path, runs=8), cwd=tmp_path)
    assert process.wait() == 0, process.communicate()
    assert (tmp_path / "status").read_text() == "1\n"
    warning, error = (tmp_path / "message").read_text().splitlines()
    assert "are free" in warning and "the disk is full" in error
    kept = whole_runs(tmp_path / "when-full")
    assert 0 < len(kept) < 8
    assert_complete(tmp_path / "afterwards", 8)
    assert whole_runs(tmp_path / "afterwards").items() > kept.items()
    family.assert_gone()
