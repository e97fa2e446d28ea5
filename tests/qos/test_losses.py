import json

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from tcplab import lessons
from tcplab.analysis import diagnose, list_losses, load_model, monitor_qos, save_model, train_losses
from tcplab.analysis.losses.boosted import BoostedTrees
from tcplab.analysis.losses.evidence import LossEvidence, loss_model
from tcplab.analysis.losses.features import loss_features
from tcplab.analysis.losses.training import learn
from tcplab.analysis.losses.truth import labelled_losses
from tcplab.analysis.models import Leaf, TreeEnsemble
from tcplab.collectors.qos.loss_rules import Spacing, biaz_says_random, wtcp_deviation
from tcplab.core import InputError
from tcplab.labeling import open_runs


def test_worked_values_of_the_rules():
    assert (wtcp_deviation(np.array([2.0, 1.0, 3.0]), 1, 1.0, 0.1) < 2).tolist() == [True, False, False]
    says = biaz_says_random([2.0, 2.9, 1.9, 3.0], 1, Spacing(1, 0.1, 1))
    assert says.tolist() == [True, True, False, False]


@pytest.mark.parametrize("ends", [("sender",), ("receiver",), ("sender", "receiver")])
def test_the_shipped_model_judges_simulated_transfers_unlike_its_training_runs(noisy, congested, ends):
    for made, cause in ((noisy, "random"), (congested, "congestion")):
        near, far = [*(getattr(made, end) for end in ends), None][:2]
        causes = [row["cause"] for row in list_losses(near, receiver=far)]
        assert len(causes) > 20
        assert causes.count(cause) > 0.9 * len(causes)


def test_the_rules_answer_only_where_arrivals_were_captured(tcplab, congested):
    def answers(capture):
        rows = map(json.loads, tcplab("losses", capture, "--format", "jsonl").out.splitlines())
        return {(row["wtcp"], row["biaz"]) for row in rows}

    assert answers(congested.sender) == {(None, None)}
    assert answers(congested.receiver) == {("congestion", "congestion")}


def test_a_capture_without_losses_says_so(tcplab, transfer):
    outcome = tcplab("losses", transfer(segments=20).sender)
    assert (outcome.status, outcome.out) == (0, "")
    assert "no TCP flow lost" in outcome.err


def test_diagnose_cites_the_losses(noisy):
    evidence = [line for verdict in diagnose(noisy.sender)[0].periods for line in verdict.evidence]
    assert any("losses look random" in line for line in evidence)


def test_the_sentence_counts_within_its_period():
    evidence = LossEvidence(np.arange(4.0), np.array([0.1, 0.9, 0.9, 0.8]))
    assert evidence.sentence() == "3 of 4 losses look random"
    assert evidence.sentence(0, 0.5) == "the one loss looks like congestion"
    assert evidence.sentence(5, 6) is None


@pytest.mark.parametrize("length", [1, 2, 5])
@pytest.mark.parametrize("timed", [True, False])
def test_features_need_no_least_amount_of_data(noisy, length, timed):
    (flow,) = monitor_qos(noisy.sender)
    segments = flow.segments[:length].copy()
    segments["lost"][0] = True
    segments["rtt"] = np.where(timed & ~segments["lost"], 0.05, np.nan)
    features = loss_features(segments, flow.flow.record)
    assert set(loss_model().features) <= set(features)
    assert all(values.shape == (1,) and not np.isinf(values).any() for values in features.values())


def test_stored_boosted_trees_predict_as_scikit_learn_does(tmp_path):
    random = np.random.default_rng(0)
    matrix = random.normal(size=(600, 3))
    labels = np.where(matrix[:, 0] * matrix[:, 1] > random.normal(0, 0.3, 600), "random", "congestion")
    matrix[random.random(matrix.shape) < 0.1] = np.nan
    booster = HistGradientBoostingClassifier(max_iter=15).fit(matrix, labels)
    save_model(BoostedTrees.from_sklearn(booster, "abc"), tmp_path / "model.npz")
    found = load_model(tmp_path / "model.npz").predict_proba(matrix)
    np.testing.assert_allclose(found, booster.predict_proba(matrix), atol=1e-9)


def test_a_model_of_other_classes_is_refused():
    with pytest.raises(InputError, match="does not judge losses"):
        loss_model(TreeEnsemble.from_tree(Leaf([1, 1]), ["x"], ["ub", "sb"]))


def table(telling):
    """Twenty losses in each of 40 runs. Unless the feature is `telling`, it only says which run a row is from."""
    random = np.random.default_rng(0)
    run = np.arange(800) // 20
    is_random = random.permutation(40)[run] % 2 == 1
    return pd.DataFrame(
        {
            "run": run.astype(str), "point": "receiver", "flow": "a", "cross_traffic": False, "drop_tail": True,
            "reason": np.where(is_random, "random", "queue"), "biaz": 0.0,
            "wtcp_deviation": np.where(is_random, 3.5, 4.5),
            "feature_x": is_random + random.normal(0, 0.1, 800) if telling else run,
        }
    )  # fmt: skip


def test_scores_come_from_held_out_runs_and_k_is_tuned():
    for telling in (True, False):
        training = learn(table(telling), rounds=10)
        scores = {row["method"]: row for row in training.scores}
        assert (scores["model"]["auc"] > 0.99) if telling else (scores["model"]["auc"] < 0.75)
        assert (scores["wtcp"]["balanced_accuracy"], scores["biaz"]["balanced_accuracy"]) == (1, 0.5)
        assert 3.5 < training.wtcp_k < 4.5


def test_each_loss_in_a_lab_run_finds_the_drop_that_its_link_logged(tmp_path):
    lessons.replay(folder := lessons.start("qos", tmp_path / "lesson"))
    run = next(run for run in open_runs(folder / "results") if run.record["case"] == "bursty")
    (losses,) = labelled_losses(run)
    assert set(losses["reason"]) == {"random"}
    assert len(losses) == pytest.approx(len(run.drops), rel=0.1)
    with pytest.raises(InputError, match="in at least 5 runs"):
        train_losses(folder / "results")


def test_the_shipped_model_on_the_lab_runs_of_other_lessons(tcplab, tmp_path):
    for name in ("loss", "sharing"):
        lessons.replay(lessons.start(name, tmp_path / name))
    outcome = tcplab("losses", *tmp_path.glob("*/results"), "--score", "--format", "jsonl")
    overall = json.loads(outcome.out.splitlines()[0])
    assert min(overall["random"], overall["congestion"]) > 50
    assert overall["auc"] > 0.985


def test_one_overflow_does_not_hide_the_random_losses_after_it():
    time = np.array([*np.linspace(1, 1.05, 50), 2, 3, 4])
    evidence = LossEvidence(time, np.where(time < 2, 0.1, 0.9))
    assert evidence.sentence() == (
        "50 of 53 losses look like congestion, but 3 of the 4 episodes of loss look random"
    )
    assert evidence.sentence(end=1.5) == "50 of 50 losses look like congestion"
