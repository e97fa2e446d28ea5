import json
from dataclasses import replace

import numpy as np
import pytest
from phases import synthetic

from tcplab.analysis.phases import experiment
from tcplab.analysis.phases.finder import PhaseFinder, interleaving
from tcplab.analysis.phases.traces import Trace, read_traces
from tcplab.core import InputError

PLAN = [("idle", 150), ("steady", 120), ("noisy", 700), ("cyclic", 240), ("idle", 90)]


@pytest.fixture(scope="module")
def finder():
    return PhaseFinder(synthetic.examples())


def assert_follows(phases, plan, within=5):
    assert [phase.type for phase in phases] == [kind for kind, _ in plan]
    assert [phase.stop for phase in phases] == pytest.approx(
        np.cumsum([length for _, length in plan]), abs=within
    )


def test_phases_that_differ_in_level_noise_or_rhythm_are_found(finder):
    assert_follows(finder.find(synthetic.job(PLAN)), PLAN)


def test_a_task_without_examples_is_unknown(finder):
    phases = finder.find(synthetic.job([("idle", 150), ("alien", 200), ("steady", 150)]))
    assert_follows(phases, [("idle", 150), ("unknown", 200), ("steady", 150)])


def test_missing_values_are_bridged(finder):
    trace = synthetic.job(PLAN)
    trace.values[::37] = np.nan
    assert_follows(finder.find(trace), PLAN)


def test_interleaved_signals_are_noticed_whichever_comes_first():
    def with_voltage(trace):
        return replace(trace, values=np.column_stack([trace.values, np.full(len(trace), 2300)]).ravel())

    examples = [with_voltage(trace) for trace in synthetic.examples()]
    assert (interleaving(examples), interleaving(synthetic.examples())) == (2, 1)
    late = Trace(with_voltage(synthetic.job(PLAN)).values[1:])
    assert_follows(PhaseFinder(examples).find(late), [(kind, 2 * length) for kind, length in PLAN], within=10)


def test_channels_are_matched_by_name():
    def named(trace, channels):
        columns = {"watts": trace.values, "fan": np.ones(len(trace)), "other": -trace.values}
        return replace(trace, values=np.column_stack([columns[name] for name in channels]), channels=channels)

    finder = PhaseFinder([named(trace, ("watts", "fan")) for trace in synthetic.examples()])
    assert_follows(finder.find(named(synthetic.job(PLAN), ("other", "fan", "watts"))), PLAN)
    with pytest.raises(InputError, match="lacks the column 'watts'"):
        finder.find(named(synthetic.job(PLAN), ("other", "fan")))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "label,watts\na,1.5\na,2\nb,3\nb,4\n"),
        ("a.csv", "id,label,watts\n1,a,1.5\n2,a,2\n3,b,3\n4,b,4\n"),
        ("a.csv", "Power log\n\nTime (s);Task;Watts\n0;a;1,5\n1;A;2\n2;b;3\n3;b;4\n"),
        ("a.csv", ",trace,class,watts,host\n0,x,a,1.5,h\n1,y,b,3,h\n2,x,a,2,h\n3,y,b,4,h\n"),
        (
            "a.csv",
            "label," + ",".join(f"t{at}" for at in range(40)) + f"\na,1.5,2{',' * 38}\nb,3,4{',' * 38}\n",
        ),
        ("a.ts", "# two traces\n@classLabel true a b\n@data\n1.5,2:a\n\n3,4:b\n"),
    ],
)
def test_all_layouts_give_the_same_examples(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    traces = read_traces(tmp_path / name, labelled=True)
    assert [(trace.label, trace.values.tolist()) for trace in traces] == [
        ("a", [[1.5], [2]]),
        ("b", [[3], [4]]),
    ]


@pytest.mark.parametrize("header", ["unix_time,watts\n", "Epoch,wait_time\n", "ts,watts\n", ""])
def test_a_clock_is_no_channel(tmp_path, header):
    rows = "".join(f"{1_700_000_000 + at},{50 + at % 3}\n" for at in range(20))
    (tmp_path / "a.csv").write_text(header + rows)
    [trace] = read_traces(tmp_path / "a.csv")
    assert trace.values.tolist() == [[50 + at % 3] for at in range(20)]
    assert trace.times[0] == "1700000000"


@pytest.fixture
def files(tmp_path):
    (tmp_path / "job.csv").write_text(synthetic.job_csv(synthetic.job(PLAN)))
    (tmp_path / "tasks.csv").write_text(synthetic.examples_csv(synthetic.examples(each=3)))
    return tmp_path / "job.csv", tmp_path / "tasks.csv"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("bad.csv", "watts\n1\n2\n", "bad.csv: examples need a column named 'label'"),
        ("bad.csv", "label,watts\na,1\n,2\n", "bad.csv:3: this row has nothing in the column 'label'"),
        (
            "bad.csv",
            "label,watts\na,1\na,2\na,high\n",
            "bad.csv:4: 'high' in the column 'watts' is not a number",
        ),
        ("bad.csv", "label,time\na,1\na,2\n", "bad.csv: no column holds measured numbers"),
        ("bad.csv", "label,watts\na,1\na,2\n", "bad.csv: the examples must show from 2 to 500 types, not 1"),
        ("bad.csv", "label,watts\na,1\nb,2\n", "bad.csv: the trace 'bad, line 2' is too short"),
        ("bad.csv", "label,watts\na,1e99\nb,2\n", "has a value beyond the limit"),
        ("bad.ts", "@classLabel true a\n1,x:a\n", "bad.ts:2: expected channels of equally many numbers"),
        ("bad.pcap.gz", "", "`tcplab diagnose`"),
    ],
)
def test_bad_examples_get_one_message(tcplab, files, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    outcome = tcplab("phases", files[0], "--examples", tmp_path / name)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err


def test_the_command_prints_and_draws_the_phases(tcplab, files, tmp_path):
    outcome = tcplab("phases", files[0], "-e", files[1], "--format", "jsonl", "--plot", tmp_path / "job.svg")
    rows = [json.loads(line) for line in outcome.out.splitlines()]
    assert [row["type"] for row in rows] == [kind for kind, _ in PLAN]
    assert (rows[1]["start"], rows[1]["first_time"]) == (150, "75.0")
    assert "cyclic" in (tmp_path / "job.svg").read_text()


def test_without_examples_the_command_finds_levels(tcplab, tmp_path):
    (tmp_path / "job.csv").write_text(synthetic.job_csv(synthetic.job(PLAN[:2])))
    rows = map(json.loads, tcplab("phases", tmp_path / "job.csv", "--format", "jsonl").out.splitlines())
    assert [(row["stop"], row["type"]) for row in rows] == [(150, "unknown"), (270, "unknown")]


def test_the_experiment_writes_its_figures_and_never_tests_an_example(tcplab, files, tmp_path, monkeypatch):
    overlaps = []

    class Watched(PhaseFinder):
        def __init__(self, examples, **options):
            super().__init__(examples, **options)
            self.known = {tuple(trace.values[:20].ravel()) for trace in examples}

        def nodes(self, trace):
            overlaps.extend(tuple(part[:20]) in self.known for part in trace.values.reshape(5, -1))
            return super().nodes(trace)

    monkeypatch.setattr(experiment, "PhaseFinder", Watched)
    outcome = tcplab(
        "phases", "-e", files[1], "--experiment", tmp_path / "out", "--runs", 7, "--format", "jsonl"
    )
    assert overlaps == [False] * 35
    metrics = json.loads(outcome.out)
    assert metrics["runs"] == 7
    assert metrics.items() <= json.loads((tmp_path / "out" / "phases.json").read_text()).items()
    assert (tmp_path / "out" / "phases.html").read_text().count("<img") == 5


def test_the_experiment_measures_what_is_right():
    parts = [Trace(np.zeros(50), "a"), Trace(np.zeros(30), "b"), Trace(np.zeros(20), "a")]
    found = [experiment.TracePhase(0, 53, "a", 1), experiment.TracePhase(53, 100, "b", 1)]
    trial = experiment.Trial(
        parts, np.array([10, 20, 53, 84]), found, [found[0], found[1]._replace(type="a")]
    )
    metrics = experiment.Experiment([trial], {}, "", 1).metrics()
    assert (metrics["correctness"], metrics["correctness_of_consecutive_pairs"]) == (0.77, 0.7)
    assert (metrics["change_point_recall"], metrics["change_point_precision"]) == (0.5, 0.25)


def test_appliances_are_recognised_in_joined_power_traces(shared):
    train, test = (shared / "traces" / f"ACSF1_{part}.ts" for part in ("TRAIN", "TEST"))
    metrics = experiment.run_experiment(train, test, runs=100).metrics()
    assert metrics["correctness"] >= 0.85
    assert metrics["change_point_recall"] >= 0.93
