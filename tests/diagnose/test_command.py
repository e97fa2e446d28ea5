import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from diagnose.recordings import capture, exchanges, opening, packets_of, write

from tcplab.analysis import compare, diagnose, save_model
from tcplab.analysis.models import Leaf, Split, TreeEnsemble
from tcplab.core import SCORES


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """A bulk transfer, and 30 requests from ports 41000 to 41029."""
    packets = packets_of(capture("rw"))
    for port in range(41000, 41030):
        packets += opening(port=port) + exchanges([0.1], 300, port=port)
    return write(tmp_path_factory.mktemp("crowd") / "crowd.pcap", sorted(packets))


def objects(outcome):
    assert outcome.status == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_the_table_shows_the_largest_flow_and_sums_up_the_small_ones(tcplab, crowd):
    lines = tcplab("diagnose", crowd).out.splitlines()
    assert lines[1].startswith("1 ") and lines[1].endswith("receiver window")
    assert lines[2].split() == ["30", "smaller", "flows", "9", "kB", "too", "short"]
    assert {"evidence", "advice", "expect"} <= {line.split()[0] for line in lines if line}
    assert "smaller" not in tcplab("diagnose", crowd, "--top", 40).out


def test_json_lines_have_the_fixed_keys_and_the_payload_that_scores_counts(tcplab, crowd):
    flows = objects(tcplab("diagnose", crowd, "--format", "jsonl"))
    scored = objects(tcplab("scores", crowd, "--format", "jsonl"))
    assert {(flow["sender"], flow["payload_bytes"]) for flow in flows} == {
        (flow["sender"], flow["payload_bytes"]) for flow in scored
    }
    assert [flow["cause"] for flow in flows] == ["rw"] + ["short"] * 30
    for flow in flows:
        assert {"file", "sender", "receiver", "payload_bytes", "cause", "periods"} <= set(flow)
        for period in flow["periods"]:
            assert period["start"] <= period["end"] and period["cause"] in period["plausible"]
            assert tuple(period["scores"]) == SCORES


def test_csv_and_the_data_frame_hold_the_same_rows(tcplab, crowd):
    rows = list(csv.DictReader(tcplab("diagnose", crowd, "--format", "csv").out.splitlines()))
    frame = diagnose(crowd).to_frame()
    assert list(rows[0]) == list(frame.columns)
    assert [row["cause"] for row in rows] == list(frame["cause"])
    assert np.allclose([float(row["end"]) for row in rows], frame["end"])
    assert list(diagnose(crowd, port=1).to_frame().columns) == list(frame.columns)


@pytest.mark.parametrize(
    ("options", "count"),
    [
        (["--port", 41003], 1),
        (["--port", 41003, "--port", 41004], 2),
        (["--port", 80], 30),
        (["--host", "192.0.2.2"], 30),
        (["--host", "10.0.0.0/8"], 1),
        (["--host", "10.0.0.0/8", "--port", 80], 0),
        (["--host", "[2001:db8::1]"], 0),
        (["--min-size", "1 kB"], 1),
        (["--min-size", "0.5MB"], 1),
        (["--min-size", 300], 31),
    ],
)
def test_filters(tcplab, crowd, options, count):
    outcome = tcplab("diagnose", crowd, "--format", "jsonl", *options)
    assert len(objects(outcome)) == count
    assert ("match none of its 31 flows" in outcome.err) == (count == 0)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--host", "example.org"], "not an address"),
        (["--port", 70000], "from 0 to 65535"),
        (["--min-size", "big"], "the smallest size"),
        (["--model", "absent.npz"], "absent.npz"),
        (["--model", __file__], "not a tcplab model"),
        (["--before", "absent.pcap"], "absent.pcap"),
        (["--follow", "--html", "a.html"], "--follow"),
        (["other.pcap", "--before", "old.pcap"], "one capture"),
    ],
)
def test_bad_options_get_one_message(tcplab, crowd, options, said):
    outcome = tcplab("diagnose", crowd, *options)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert said in outcome.err


def test_a_forgotten_page_name_does_not_overwrite_a_capture(tcplab, crowd, tmp_path):
    precious = shutil.copy(crowd, tmp_path / "a.pcap")
    assert tcplab("diagnose", "--html", precious, crowd).status == 2
    assert precious.read_bytes() == crowd.read_bytes()


def test_one_bad_file_does_not_stop_the_others(tcplab, tmp_path):
    (tmp_path / "bad.pcap").write_text("not a capture at all, only some words")
    outcome = tcplab("diagnose", tmp_path / "bad.pcap", capture("ub"))
    assert outcome.status == 2
    assert "bad.pcap" in outcome.err and "unshared bottleneck" in outcome.out


def test_rotated_files_are_one_capture(tcplab, tmp_path):
    packets = packets_of(capture("cw"))
    parts = write(tmp_path / "b.pcap", packets[:500]), write(tmp_path / "a.pcap", packets[500:])
    [flow] = objects(tcplab("diagnose", "--rotated", *sorted(parts), "--format", "jsonl"))
    assert (flow["cause"], flow["payload_bytes"]) == ("cw", diagnose(capture("cw"))[0].payload_bytes)


def test_before_and_after(tcplab):
    [row] = objects(tcplab("diagnose", capture("ub"), "--before", capture("rw"), "--format", "jsonl"))
    assert (row["cause_before"], row["cause_after"]) == ("rw", "ub")
    assert row["speed_up"] == pytest.approx(row["throughput_after"] / row["throughput_before"])
    assert f"{row['speed_up']:.2f}x" in tcplab("diagnose", capture("ub"), "--before", capture("rw")).out


def test_flows_are_paired_by_their_ends_and_not_by_their_size(tmp_path):
    def transfers(name, sizes):
        parts = [exchanges(np.arange(count) * 0.3, 1000, port=port) for port, count in sizes.items()]
        return diagnose(write(tmp_path / name, sorted(packet for part in parts for packet in part)))

    pairs = compare(transfers("a", {1: 50, 2: 20}), transfers("b", {1: 20, 2: 50, 3: 30})).pairs
    ports = [[flow and flow.sender[-1] for flow in pair] for pair in pairs]
    assert ports == [["1", "1"], ["2", "2"], [None, "3"]]


def test_a_model_from_train_takes_the_place_of_the_shipped_one(tcplab, tmp_path):
    tree = Split(0, 0.5, Leaf([0, 9]), Leaf([9, 0]))
    for name, features, classes in [
        ("good", ["receiver_window"], ["sb", "cw"]),
        ("classes", ["receiver_window"], ["cat", "dog"]),
        ("columns", ["petal_width"], ["sb", "cw"]),
    ]:
        save_model(TreeEnsemble.from_tree(tree, features, classes), tmp_path / f"{name}.npz")
    [flow] = objects(tcplab("diagnose", capture("rw"), "--model", tmp_path / "good.npz", "--format", "jsonl"))
    assert flow["cause"] == "sb"
    for name, said in [("classes", "cat"), ("columns", "petal_width")]:
        outcome = tcplab("diagnose", capture("rw"), "--model", tmp_path / f"{name}.npz")
        assert outcome.status == 2 and said in outcome.err


def test_a_diagnosis_from_a_pipe_loads_no_heavy_library():
    program = "import sys; from tcplab.cli import main; main(['diagnose', '-'])"
    with capture("cw").open("rb") as stream:
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-c", program], stdin=stream, capture_output=True, text=True
        )
    assert "congestion avoidance" in done.stdout
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"sklearn", "pandas", "matplotlib", "mininet", "torch", "pint"}
