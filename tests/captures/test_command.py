import csv
import io
import json

import pandas as pd
import pytest
from captures.craft import handshake, pcap, transfer

from tcplab.cli import output
from tcplab.collectors import read_capture
from tcplab.core import SCORES


def test_json_lines_have_the_fixed_keys_and_equal_the_python_call(tcplab, save):
    path = save(transfer())
    done = tcplab("scores", path, "--format", "jsonl")
    flow = json.loads(done.out)
    assert (done.status, flow) == (0, read_capture(path)[0].to_dict())
    assert [flow[key] for key in ("file", "sender", "receiver")] == [
        str(path),
        "192.0.2.1:40000",
        "192.0.2.2:5001",
    ]
    assert flow["payload_bytes"] == sum(packet.length for packet in transfer())
    assert tuple(flow["periods"][0]["scores"]) == tuple(SCORES)


def test_csv_equals_the_data_frame(tcplab, save):
    path = save(transfer())
    printed = pd.read_csv(io.StringIO(tcplab("scores", path, "--format", "CSV").out), keep_default_na=False)
    pd.testing.assert_frame_equal(printed, read_capture(path).to_frame(), check_dtype=False)


def test_a_missing_score_is_a_dash_or_null_with_its_reason(tcplab, save):
    path = save([packet for packet in transfer() if not packet.back])
    done = tcplab("scores", path)
    assert done.out.splitlines()[1].split()[-3:] == ["-"] * 3
    assert "some scores are missing: the capture holds no ACKs" in done.err
    [period] = json.loads(tcplab("scores", path, "--format", "jsonl").out)["periods"]
    assert (
        {name for name, value in period["scores"].items() if value is None} == set(period["reasons"]) != set()
    )


def test_one_bad_file_does_not_stop_the_others(tcplab, save, tmp_path):
    files = [
        tmp_path / "absent.pcap",
        save(b"text\n"),
        tmp_path,
        save(pcap(transfer())[:-5]),
        save(transfer()),
    ]
    done = tcplab("scores", *files, "--format", "jsonl")
    assert done.status == 2
    assert [json.loads(line)["file"] for line in done.out.splitlines()] == [str(file) for file in files[3:]]
    causes = ["No such file", "this is text", "Is a directory", "cut off after"]
    for line, file, cause in zip(done.err.splitlines(), files[:4], causes, strict=True):
        assert line.startswith(f"tcplab: {file}: {cause}")


def test_rotated_files_are_one_capture_only_on_request(tcplab, save):
    files = save(transfer()[:700]), save(transfer()[700:])
    assert len(tcplab("scores", *files, "--format", "jsonl").out.splitlines()) == 2
    assert len(tcplab("scores", *files, "--rotated", "--format", "jsonl").out.splitlines()) == 1
    done = tcplab("scores", files[0], "absent.pcap", "--rotated")
    assert (done.status, done.err) == (2, "tcplab: absent.pcap: No such file or directory\n")


def test_a_capture_without_data_says_so(tcplab, save):
    done = tcplab("scores", save(handshake()), "--format", "jsonl")
    assert (done.status, done.out) == (0, "")
    assert "none of its TCP packets carries data" in done.err


def test_file_names_stay_text(tcplab, save, monkeypatch):
    path = save(transfer(), '=1+1 "%s{}\x1b[31m.pcap')
    monkeypatch.chdir(path.parent)
    [row] = csv.DictReader(io.StringIO(tcplab("scores", path.name, "--format", "csv").out))
    assert row["file"] == "'=1+1 \"%s{}\\x1b[31m.pcap"
    assert "\x1b" not in tcplab("scores", path.name, path.name).out
    assert json.loads(tcplab("scores", path.name, "--format", "jsonl").out)["file"] == path.name


def test_only_a_long_read_shows_progress(monkeypatch, capsys):
    clock = iter([0, 1, 20])
    monkeypatch.setattr(output.time, "monotonic", lambda: next(clock, 20))
    with output.reading_progress("folder/big.pcap") as show:
        show(10**8, 4 * 10**9)
        show(10**9, 4 * 10**9)
    assert capsys.readouterr().err == "tcplab: big.pcap: read 1 GB of 4 GB, 60 s left\n"


def test_the_benchmarks_inputs_hold_what_they_claim(tmp_path):
    from tcplab.workflows.bench import scores

    flows = {}
    for _, name, blocks in scores.cases(30_000):
        scores.make(tmp_path / name, blocks)
        flows[name] = read_capture(tmp_path / name).flows
        assert not flows[name]["missed_bytes"].any()
        assert not flows[name]["duplicate_packets"].any()
    assert (len(flows["huge.pcap"]), len(flows["tiny.pcap"])) == (1, 1000)
    assert flows["many.pcap"]["capacity"] == pytest.approx(20e6, rel=0.05)


def test_bench_refuses_what_it_does_not_know(tcplab):
    assert "did you mean 'scores'" in tcplab("bench", "score").err
    assert tcplab("bench", "scores", "--scale", "0").status == 2
