import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcplab.labeling import Interval, label
from tcplab.labeling.fidelity import fault
from tcplab.labeling.truth import START_UP


def test_the_longest_cause_wins_with_its_share_as_purity():
    truth = [Interval(0, 3, "ub", "alone"), Interval(3, 10, "rw", "window")]
    assert label(truth, 0, 10) == ("rw", pytest.approx(0.7), "window")
    assert label(truth, 1, 2) == ("ub", 1, "alone")


def test_slow_start_counts_only_where_it_is_much_of_the_period():
    truth = [Interval(0, 1, "cw", START_UP), Interval(1, 10, "ub", "alone")]
    assert label(truth, 0, 10)[:2] == ("ub", 1)
    assert label(truth, 0, 1.2).cause == "cw"


def test_an_ambiguous_period_gets_a_reason_and_no_label():
    thirds = [Interval(start, start + 1, cause, "") for start, cause in enumerate(("ub", "rw", "cw"))]
    assert label(thirds, 0, 3)[::2] == (None, "several causes, none for half of the time")
    assert label([Interval(0, 5, None, "nearly full")], 0, 5)[::2] == (None, "nearly full")
    assert label(thirds, 7, 9)[::2] == (None, "no counters for this time")


@given(st.lists(st.sampled_from(["ub", "rw", None]), min_size=1, max_size=30), st.data())
def test_labels_agree_with_counting_seconds(causes, data):
    start = data.draw(st.integers(0, len(causes) - 1))
    end = data.draw(st.integers(start + 1, len(causes)))
    found = label([Interval(at, at + 1, cause, "") for at, cause in enumerate(causes)], start, end)
    shares = {cause: causes[start:end].count(cause) / (end - start) for cause in ("ub", "rw")}
    assert found.purity == pytest.approx(max(shares.values()))
    if max(shares.values()) != 0.5:
        assert found.cause == next((cause for cause, share in shares.items() if share > 0.5), None)


@pytest.mark.parametrize(
    ("rtt", "measured", "expected"),
    [
        (0.01, {"lateness_p99": 0.0019, "achieved_rate": 0.975}, None),
        (0.01, {"lateness_p99": 0.0021}, "the links were late"),
        (0.2, {"lateness_p99": 0.009}, None),
        (0.2, {"lateness_p99": 0.011}, "the links were late"),
        (0.04, {"achieved_rate": 0.96}, "a link missed its rate"),
        (0.04, {"capture_drops": 1}, "the capture lost packets"),
        (0.04, {"emulator_drops": 1}, "the link emulator lost packets"),
        (0.04, {"traffic_stalled": 0.5}, "the traffic stalled"),
        (0.04, {"clock_step": 0.5}, "the clock was set"),
    ],
)
def test_the_limits_of_fidelity(rtt, measured, expected):
    names = (
        "lateness_p99",
        "achieved_rate",
        "capture_drops",
        "emulator_drops",
        "traffic_stalled",
        "clock_step",
    )
    record = {
        "fidelity": dict.fromkeys(names, 0) | measured,
        "started": 0,
        "ended": 10,
        "flows": [{"rtt": rtt}],
    }
    assert fault(record) == expected
