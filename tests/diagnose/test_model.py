import shutil
from dataclasses import replace

import numpy as np
import pytest
from diagnose.recordings import CAUSES, FOLDER, capture, run_of
from sklearn.neural_network import MLPClassifier

from tcplab.analysis import diagnose, load_model, save_model
from tcplab.analysis.diagnosis import shipped_model
from tcplab.analysis.diagnosis.committee import Committee, encoded
from tcplab.analysis.diagnosis.learning import fitting, job
from tcplab.analysis.diagnosis.learning.examples import Examples, examples_of
from tcplab.analysis.diagnosis.model import SHIPPED_MODEL
from tcplab.collectors.features import column_names
from tcplab.core import InputError


def test_the_shipped_model_is_small_and_reads_todays_features():
    assert SHIPPED_MODEL.stat().st_size < 3_000_000
    assert set(shipped_model().features) <= set(column_names())
    assert set(shipped_model().classes) == set(CAUSES)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_stored_committee_predicts_as_scikit_learn_does(tmp_path):
    random = np.random.default_rng(0)
    matrix = np.where(random.random((1500, 4)) < 0.1, np.nan, random.normal(0, 3, (1500, 4)))
    centres, scales = np.ones(4), np.full(4, 2.0)
    inputs = encoded(matrix, centres, scales)
    network = MLPClassifier((8, 6), max_iter=5, random_state=0).fit(inputs, random.integers(3, size=1500))
    first, second, last = (
        np.vstack(parts)[None] for parts in zip(network.coefs_, network.intercepts_, strict=True)
    )
    arrays = {"centres": centres, "scales": scales, "first": first, "second": second, "last": last}
    save_model(Committee(features=tuple("abcd"), classes=("x", "y", "z"), **arrays), tmp_path / "m.npz")
    assert np.allclose(
        load_model(tmp_path / "m.npz").predict_proba(matrix), network.predict_proba(inputs), atol=1e-5
    )


@pytest.mark.parametrize("part", ["scales", "first", "second", "last"])
def test_a_committee_whose_parts_do_not_fit_is_refused(part):
    whole = getattr(shipped_model(), part)
    for damaged in (whole[..., 1:], whole * np.nan):
        with pytest.raises(ValueError):
            replace(shipped_model(), **{part: damaged})


def test_examples_are_repeatable_and_take_their_labels_from_the_truth():
    one, again = (examples_of(run_of("sndbuf").folder) for _ in range(2))
    assert np.array_equal(one.matrix, again.matrix, equal_nan=True)
    assert {"clean", "cut", "rough"} <= set(one.facts["view"])
    assert not one.facts["handshake"][one.facts["view"] == "cut"].any()
    assert set(one.facts["label"][one.facts["whole"] & (one.facts["purity"] > 0.9)]) == {"sndbuf"}


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(fitting, "_LEAST_STEPS", 40)


def test_two_causes_are_enough_and_the_seed_decides_the_model(quick):
    examples = Examples.joined([examples_of(run_of(cause).folder) for cause in ("ub", "rw")])
    examples = examples.where(np.isin(examples.facts["label"], ("ub", "rw")))
    one, same, other = (fitting.fit(examples, seed, networks=1) for seed in (1, 1, 2))
    assert np.array_equal(one.first, same.first) and not np.array_equal(one.first, other.first)
    assert (one.predict(examples.matrix) == examples.facts["label"]).mean() > 0.95


def test_retrain_never_learns_from_the_runs_that_it_tests_on(tcplab, tmp_path, monkeypatch, quick):
    monkeypatch.setattr(job, "held_out", lambda name: name == run_of("policer").name)
    outcome = tcplab(
        "retrain", FOLDER, "-o", tmp_path / "m.npz", "--jobs", 1, "--left-out", "--format", "csv"
    )
    assert outcome.status == 0, outcome.err
    assert "all causes,1,0.0," in outcome.out and "left out" in outcome.out
    assert "policer" not in load_model(tmp_path / "m.npz").classes
    assert diagnose(capture("rw"), model=tmp_path / "m.npz")[0].cause == "rw"


def test_retrain_refuses_what_it_cannot_learn_from(tmp_path):
    shutil.copytree(FOLDER / "runs", tmp_path / "runs", ignore=shutil.ignore_patterns("*.gz"))
    for dataset, output, said in [
        (tmp_path, "m.npz", "no captures"),
        (FOLDER, "m.npz", "two causes"),
        (FOLDER, "m", "model.npz"),
    ]:
        with pytest.raises(InputError, match=said):
            job.retrain(dataset, tmp_path / output, jobs=1)
