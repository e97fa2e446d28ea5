import csv
import json

import pytest

from tcplab import lessons
from tcplab.analysis import judge_runs

RTT = "RTT over 100 ms for under 5% of packets"


def objects(outcome):
    assert outcome.status == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_counts(tcplab):
    (found,) = objects(
        tcplab("qos", "--failures", 1, "--trials", 6, "--prior-strength", 2, "--format", "jsonl")
    )
    values = found["lower"], found["upper"], *found["interval"]
    assert values == pytest.approx((0.125, 0.375, 0.003610, 0.709579), abs=1e-6)
    assert "about 544 more trials" in tcplab("qos", "--failures", 0, "--trials", 10, "-t", "loss < 1%").out


def test_each_verdict_on_a_capture(tcplab, noisy):
    rate = noisy.lost.mean()
    targets = ["loss under 10%", "loss under 0.5%", f"loss under {110 * rate:.2f}%", "delay > 1 s for < 5%"]
    arguments = [word for target in targets for word in ("-t", target)]
    (flow,) = objects(tcplab("qos", noisy.sender, *arguments, "--format", "jsonl"))
    met, violated, near, unmeasured = flow["targets"]
    assert [found["verdict"] for found in flow["targets"]] == ["met", "violated", "undecided", "undecided"]
    assert met["more_trials"] == violated["more_trials"] == 0
    assert near["more_trials"] > len(noisy.data)
    assert near["more_seconds"] > flow["end"]
    assert "both ends" in unmeasured["reason"]
    assert "like these would decide" in tcplab("qos", noisy.sender, *arguments).out


def test_csv_has_a_row_for_each_target_and_the_same_columns_without_one(tcplab, noisy):
    with_targets, without = (
        list(csv.DictReader(tcplab("qos", noisy.sender, *more, "--format", "csv").out.splitlines()))
        for more in (("-t", "loss under 1%", "-t", RTT), ())
    )
    assert [row["verdict"] for row in with_targets] == ["violated", "met"]
    assert list(without[0]) == list(with_targets[0])


def test_plot_and_saved_results(tcplab, noisy, tmp_path):
    arguments = "qos", noisy.sender, "--receiver", noisy.receiver, "-t", RTT
    assert tcplab(*arguments, "--plot", tmp_path / "a.svg", "--save", tmp_path / "a.jsonl").status == 0
    assert RTT in (tmp_path / "a.svg").read_text()
    assert (tmp_path / "a.jsonl").read_text() == tcplab(*arguments, "--format", "jsonl").out


def test_runs_are_judged_by_their_scenarios_targets(tcplab, tmp_path):
    lessons.replay(folder := lessons.start("qos", tmp_path / "lesson"))
    verdicts = {
        row["case"]: (row["met"], row["violated"], row["undecided"]) for row in judge_runs(folder / "results")
    }
    assert (verdicts["clean"], verdicts["even"], verdicts["brief"]) == ((1, 0, 0), (0, 1, 0), (0, 0, 1))
    flows = objects(tcplab("qos", folder / "results", "-t", "loss under 50%", "--format", "jsonl"))
    assert [[found["verdict"] for found in flow["targets"]] for flow in flows] == [["met"]] * 4
    for capture in folder.glob("results/runs/*/sender.pcap.gz"):
        capture.unlink()
    assert [row["undecided"] for row in judge_runs(folder / "results")] == [1] * 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("qos", "give a capture"),
        ("qos --failures 1", "go together"),
        ("qos --failures 7 --trials 6", "between 0 and the 6 trials"),
        ("qos --failures 1 --trials 6 --prior-strength nan", "prior strength"),
        ("qos --failures 1 --trials 6 --level most", "--level"),
        ("qos CAPTURE --failures 1 --trials 6", "counts take no capture"),
        ("qos CAPTURE --burst 0", "at least 1"),
        ("qos CAPTURE --window 0s", "window"),
        ("qos CAPTURE -t lots<1%", "did you mean"),
        ("qos CAPTURE --receiver CAPTURE", "same place"),
        ("qos CAPTURE --save CAPTURE", "must end in .jsonl"),
        ("qos CAPTURE --plot CAPTURE", "must end in .svg"),
        ("qos FOLDER", "not a run's folder"),
        ("losses FOLDER --senders", "no folder runs/"),
        ("losses FOLDER --train CAPTURE", "must end in .npz"),
        ("losses CAPTURE --model CAPTURE", "not a tcplab model"),
    ],
)
def test_bad_input_gets_one_message(tcplab, noisy, tmp_path, arguments, cause):
    outcome = tcplab(
        *({"CAPTURE": noisy.sender, "FOLDER": tmp_path}.get(word, word) for word in arguments.split())
    )
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err
    assert outcome.err.count("\n") == 1
