import json
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcplab.analysis import diagnose
from tcplab.analysis.diagnosis import shipped_model
from tcplab.analysis.models import Model
from tcplab.analysis.phases.flows import split_phases
from tcplab.analysis.phases.scoring import seconds_right
from tcplab.collectors.features import Stretches, measure
from tcplab.labeling import Interval
from tcplab.workflows.bench._traffic import Transfer, one_long, overlapping
from tcplab.workflows.bench.phases import THREE_LIMITS
from tcplab.workflows.bench.scores import make


@dataclass(frozen=True, kw_only=True, eq=False)
class Watched(Model):
    """The shipped model, which counts the rows that it is shown and cannot name the cause `blind_to`."""

    kind = "watched"
    rows: list = field(default_factory=list)
    blind_to: str | None = None

    def predict_proba(self, matrix):
        self.rows.append(len(matrix))
        shares = shipped_model().predict_proba(matrix)
        shares[np.array(self.classes)[shares.argmax(axis=1)] == self.blind_to] = 1 / len(self.classes)
        return shares


def watched(**options):
    return Watched(features=shipped_model().features, classes=shipped_model().classes, **options)


def timeline_of(path):
    measured = measure(path)
    timeline = measured.timeline(np.arange(len(measured.capture)))
    return timeline, measured.stretches(timeline)


def test_the_command_gives_each_limit_of_one_period_its_own_entry(tcplab, three_limits):
    assert len(timeline_of(three_limits)[1].starts) == 1
    phases = json.loads(tcplab("diagnose", three_limits, "--format", "jsonl").out)["periods"]
    assert [phase["cause"] for phase in phases] == ["ub", "rw", "cw"]
    assert [phase["start"] for phase in phases] == pytest.approx([0, 7, 14], abs=0.6)
    assert [phase["end"] for phase in phases[:-1]] == [phase["start"] for phase in phases[1:]]


def test_a_flow_with_one_cause_is_not_searched(tmp_path):
    make(path := tmp_path / "steady.pcap", one_long(Transfer(4000, rate=10e6, window=24_000), 1))
    timeline, stretches = timeline_of(path)
    model = watched()
    assert len(split_phases(timeline, stretches, model).starts) == 1
    assert sum(model.rows) <= timeline.ends[-1]


def test_a_phase_that_the_model_cannot_name_is_unknown(three_limits):
    phases = diagnose(three_limits, model=watched(blind_to="rw"))[0].periods
    assert [phase.cause for phase in phases] == ["ub", "unknown", "cw"]
    assert [phase.start for phase in phases] == pytest.approx([0, 7, 14], abs=1)
    assert phases[1].reason


def test_a_long_flow_loses_no_phase_and_costs_no_more_for_each(repeated):
    timeline, whole = timeline_of(repeated)
    half = Stretches(whole.starts[:1], np.array([len(timeline) // 2]), whole.kinds[:1])
    models = watched(), watched()
    split_phases(timeline, half, models[0])
    split_phases(timeline, whole, models[1])
    assert sum(models[1].rows) < 2.4 * sum(models[0].rows)
    assert [phase.cause for phase in diagnose(repeated)[0].periods] == ["ub", "rw", "cw"] * 12


def test_flows_that_are_searched_together_get_their_own_phases(tmp_path):
    make(path := tmp_path / "three.pcap", overlapping(THREE_LIMITS, 3 * len(THREE_LIMITS.simulate()), 1))
    assert [[phase.cause for phase in flow.periods] for flow in diagnose(path)] == [["ub", "rw", "cw"]] * 3


@pytest.fixture(scope="module")
def timeline(three_limits):
    return timeline_of(three_limits)[0]


@given(st.sets(st.integers(1, 170), max_size=4))
def test_phases_tile_any_stretches_and_keep_their_kinds(timeline, cuts):
    bounds = np.array([0, *sorted(cuts), len(timeline)])
    stretches = Stretches(bounds[:-1], bounds[1:], np.arange(len(cuts) + 1))
    starts, stops, kinds = split_phases(timeline, stretches, shipped_model())
    assert [*starts, len(timeline)] == [0, *stops]
    assert (stops > starts).all()
    assert (bounds[kinds] <= starts).all()
    assert (stops <= bounds[kinds + 1]).all()


def test_only_time_with_the_true_cause_counts_as_right(three_limits):
    phases = diagnose(three_limits)[0].periods
    truth = [Interval(101, 103, "ub", ""), Interval(103, 106, "sb", ""), Interval(109, 110, "rw", "")]
    assert seconds_right(truth, phases, origin=100) == pytest.approx(3)


@pytest.mark.parametrize("view", ["sender", "receiver"])
def test_changes_are_followed_on_another_testbed(shared, view):
    folder = shared / "captures" / "recorded"
    right = seconds = 0
    for case in map(json.loads, (folder / "cases.jsonl").read_text().splitlines()):
        if len(case["phases"]) > 1:
            truth = [
                Interval(at["start"], at["start"] + at["seconds"], at["cause"], "") for at in case["phases"]
            ]
            right += seconds_right(truth, diagnose(folder / f"{case['seed']}-{view}.pcap.xz")[0].periods)
            seconds += truth[-1].end
    assert right / seconds >= 0.85
