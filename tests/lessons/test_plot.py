import json

import pytest

from tcplab import labeling, lessons
from tcplab.analysis import draw_run, draw_sweep
from tcplab.collectors import read_capture


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = lessons.start("bdp", tmp_path_factory.mktemp("plot"))
    lessons.replay(folder)
    return folder / "results"


def test_the_table_agrees_with_the_settings_and_the_packets(results, tcplab, tmp_path):
    outcome = tcplab("plot", results, "-o", tmp_path / "sweep.svg", "--format", "jsonl")
    rows = {row["case"]: row for row in map(json.loads, outcome.out.splitlines())}
    assert rows["large"]["goodput_mbit"] == pytest.approx(4 * 1448 / 1514, rel=0.02)
    assert [(rows[case]["true"], rows[case]["diagnosed"]) for case in ("small", "large")] == [
        ("rw", "rw"),
        ("ub", "ub"),
    ]
    for row in rows.values():
        assert row["flight_kb"] * 8 / row["rtt_ms"] == pytest.approx(row["goodput_mbit"], rel=0.1)
        packets = read_capture(results / "runs" / row["run"] / "sender.pcap.gz", keep_packets=True)[0].packets
        samples = packets["rtt"][(packets["time"] > 2) & (packets["rtt"] > 0)]
        assert row["rtt_ms"] == pytest.approx(1e3 * samples.mean(), rel=0.05)


def test_a_run_has_one_time_axis_with_both_causes(results):
    topology, causes, *panels = draw_run(next(labeling.open_runs(results))).axes
    assert "4 Mbit/s, 120 ms RTT" in [text.get_text() for text in topology.texts]
    bars = [path.get_extents() for spans in causes.collections for path in spans.get_paths()]
    assert {round(bar.y0 + 0.4) for bar in bars if bar.width > 5} == {0, 1}
    assert all(0 <= bar.x0 < bar.x1 < 8 for bar in bars)
    assert [axes.get_ylabel() for axes in panels] == ["Mbit/s", "kB", "ms", "kB"]
    assert all(axes.lines and axes.get_xlim() == causes.get_xlim() for axes in panels)


def test_a_sweep_is_drawn_against_a_setting(results):
    goodput = draw_sweep(results, by="receive_window").axes[0]
    windows, rates = goodput.collections[0].get_offsets().T
    assert sorted(windows) == [15, 30, 30, 90]
    assert windows[rates.argmax()] == 90


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "rt"], "'rtt'"),
        (["--flow", "upload"], "no flow 'upload'"),
        (["-o", "plot.jpg"], "must end in"),
    ],
)
def test_a_bad_option_is_named(results, tcplab, options, message):
    outcome = tcplab("plot", results, *options)
    assert outcome.status == 2
    assert message in outcome.err


def test_a_folder_without_runs_is_refused(tcplab, tmp_path):
    assert "not the output of 'tcplab run'" in tcplab("plot", tmp_path).err
