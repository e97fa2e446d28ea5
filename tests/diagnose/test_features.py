from pathlib import Path

import numpy as np
import pytest
from diagnose.recordings import CAUSES, capture, exchanges, opening, packets_of, write

from tcplab.analysis import diagnose
from tcplab.collectors import read_capture
from tcplab.collectors.features import column_names, describe_flows, formulae, measure
from tcplab.collectors.records import DATA, RETRANSMITTED
from tcplab.core import SCORES

PAGE = Path(__file__).parents[2] / "docs" / "features.md"


def features(path, **options):
    [flow] = describe_flows(path, joined=True, **options)[:1]
    period = max(flow["periods"], key=lambda period: period["end"] - period["start"])
    return {name.removeprefix("feature_"): value for name, value in period.items()}


@pytest.mark.parametrize(
    ("name", "highest_in"),
    [
        ("rounds_filling_window", {"rw"}),
        ("released_by_timer", {"app"}),
        ("full", {"ub"}),
        ("queue_share", {"ub", "sb"}),
        ("flight_growing", {"cw", "ub"}),
    ],
)
def test_a_feature_is_highest_where_its_mechanism_acts(name, highest_in):
    values = {cause: np.nan_to_num(features(capture(cause))[name]) for cause in CAUSES}
    assert max(values, key=values.get) in highest_in, values


def test_arrivals_are_even_only_where_the_queue_holds_no_other_traffic():
    assert (
        features(capture("ub"))["queued_arrivals_even"]
        > 0.9
        > features(capture("sb"))["queued_arrivals_even"]
    )


@pytest.mark.parametrize("cause", CAUSES)
def test_the_tallies_agree_with_sums_over_the_packets(cause):
    measured = measure(capture(cause), keep_packets=True)
    timeline, packets = measured.timeline(np.array([0])), measured.capture[0].packets
    sums = {name: value[0] for name, value in timeline.sums(np.array([0]), np.array([len(timeline)])).items()}
    first_sent = packets[packets["flags"] & (DATA | RETRANSMITTED) == DATA]
    assert sums["sent_bytes"] == first_sent["length"].sum()
    assert sums["by_ack"] + sums["by_window"] + sums["by_timer"] == sums["sent_bytes"]
    during = packets[packets["time"] >= first_sent["time"][0]]
    area = (np.diff(during["time"]) * (during["outstanding"] - during["sacked"])[:-1]).sum()
    assert sums["flight_s"] == pytest.approx(area, rel=0.02)


@pytest.mark.parametrize("cause", ["ub", "cw"])
def test_slices_give_the_same_scores_as_whole_periods(cause):
    described = describe_flows(capture(cause))[0]["periods"]
    for own, period in zip(described, read_capture(capture(cause))[0].periods, strict=True):
        expected = [np.nan if period.scores[name] is None else period.scores[name] for name in SCORES]
        assert [own[name] for name in SCORES] == pytest.approx(expected, abs=1e-3, nan_ok=True)


def test_idle_time_is_measured_exactly(tmp_path):
    path = write(tmp_path / "a.pcap", opening() + exchanges(0.1 + 0.2 * np.arange(100), 500, rtt=0.05))
    assert features(path)["idle"] == pytest.approx(99 * 0.15 / (99 * 0.2 + 0.05), abs=1e-3)


def test_rivals_count_only_while_they_are_in_view(tmp_path):
    """Two copies of a flow that had about half of its link just fill that link."""
    own = packets_of(capture("sb"))
    twin = [
        (time + 1000, length, frame[:26] + b"\x0b" + frame[27:30] + b"\x0b" + frame[31:])
        for time, length, frame in own
    ]
    path = write(tmp_path / "a.pcap", sorted(own + twin))
    assert features(path)["rivals"] > 0.1
    assert features(path, alone=True)["rivals"] == features(capture("sb"))["rivals"] == 0


def test_the_documented_new_score_takes_one_file_and_leaves_the_shipped_model_working(tmp_path, monkeypatch):
    example = PAGE.read_text(encoding="utf-8").partition("## Adding a score")[2].split("```")[1]
    (tmp_path / "chatter.py").write_text(example.removeprefix("python"))
    monkeypatch.setattr(formulae, "__path__", [*formulae.__path__, str(tmp_path)])
    monkeypatch.setattr(formulae, "_modules", formulae._modules.__wrapped__)
    assert 0.2 < features(capture("ub"))["acks_per_segment"] <= 1
    assert diagnose(capture("ub"))[0].cause == "ub"


def test_every_feature_is_documented():
    page = PAGE.read_text(encoding="utf-8")
    assert [
        name for name in column_names()[len(SCORES) :] if f"`{name.removeprefix('feature_')}`" not in page
    ] == []
