import csv
import json
import select
import subprocess

import pytest

from tcplab.analysis import follow
from tcplab.analysis.diagnosis.selection import Selection
from tcplab.analysis.phases import recent
from tcplab.collectors import scanning
from tcplab.collectors.captures import reader
from tcplab.workflows.bench import TCPLAB
from tcplab.workflows.bench._traffic import Transfer, overlapping
from tcplab.workflows.bench.scores import make


@pytest.fixture
def trickling(monkeypatch):
    """A file then comes in as a live capture does, a fraction of a second at a time."""
    monkeypatch.setattr(reader, "_BLOCK", 1 << 14)
    monkeypatch.setattr(scanning, "_LIVE_SECONDS", 1e-3)
    monkeypatch.setattr(scanning.Connections, "has_batch", True)


@pytest.fixture
def held(monkeypatch):
    """How many slices are kept after each look."""
    counts, forget = [], recent.Recent.forget

    def counting(self):
        forget(self)
        counts.append(len(self._slices[0]))

    monkeypatch.setattr(recent.Recent, "forget", counting)
    return counts


def test_each_change_is_reported_once_and_within_seconds(three_limits, trickling):
    rows = list(follow(three_limits))
    assert [(row["previous"], row["cause"]) for row in rows] == [(None, "ub"), ("ub", "rw"), ("rw", "cw")]
    for row, change in zip(rows, (0, 7, 14), strict=True):
        assert row["start"] == pytest.approx(change, abs=1)
        assert change < row["noticed"] < change + 4


def test_a_capture_that_comes_all_at_once_loses_no_change_and_keeps_little(repeated, held):
    assert [row["cause"] for row in follow(repeated)] == ["ub", "rw", "cw"] * 12
    assert 0 < max(held) < 150


def test_many_flows_share_one_limit_of_memory(tmp_path, trickling, held, monkeypatch):
    monkeypatch.setattr(recent, "MOST_SLICES", 200)
    make(path := tmp_path / "many.pcap", overlapping(Transfer(600, rate=10e6, window=9000), 8000, 8))
    assert {row["cause"] for row in follow(path)} == {"rw"}
    assert max(held) == 200


def test_filters_choose_the_flows(three_limits):
    assert len(list(follow(three_limits, selection=Selection((), 443, 0)))) == 3
    assert not list(follow(three_limits, selection=Selection((), 22, 0)))


def test_the_command_reports_while_the_pipe_is_still_open(three_limits):
    list(follow(three_limits))  # compiles, if that is still to do
    data = three_limits.read_bytes()
    command = [*TCPLAB, "diagnose", "--follow", "-", "--format", "jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as child:
        child.stdin.write(data[: len(data) // 3])
        assert select.select([child.stdout], [], [], 60)[0]
        first = json.loads(child.stdout.readline())
        rest, _ = child.communicate(data[len(data) // 3 :])
    assert [row["cause"] for row in (first, *map(json.loads, rest.splitlines()))] == ["ub", "rw", "cw"]
    assert child.returncode == 0


def test_lines_for_people_name_both_causes(tcplab, three_limits):
    lines = tcplab("diagnose", "--follow", three_limits).out.splitlines()
    assert len(lines) == 3
    assert "receiver window at " in lines[1]
    assert "was unshared bottleneck" in lines[1]


def test_csv_keeps_the_findings_apart(tcplab, three_limits):
    rows = csv.DictReader(tcplab("diagnose", "--follow", three_limits, "--format", "csv").out.splitlines())
    assert [row["evidence"].split("; ") for row in rows] == [row["evidence"] for row in follow(three_limits)]
