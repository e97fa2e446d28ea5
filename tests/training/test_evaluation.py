import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from training.synthetic import dataset

from tcplab.analysis.classifiers import Settings
from tcplab.analysis.classifiers.rules import read_tree
from tcplab.analysis.training.evaluation import confusion, cross_validate, interval, majority, measure
from tcplab.analysis.training.examples import Examples
from tcplab.analysis.training.sections.left_out import leave_out
from tcplab.analysis.training.sources import read_sources
from tcplab.analysis.training.study import Study
from tcplab.core import SCORES, InputError

SETTINGS = Settings(read_tree())


@given(
    st.lists(st.tuples(st.integers(0, 20), st.sampled_from(["ub", "sb", "app"])), min_size=1),
    st.integers(0, 9),
)
def test_folds_keep_runs_whole_and_are_even(rows, seed):
    examples = Examples.of(pd.DataFrame(rows, columns=["run", "label"]), seed)
    splits = examples.splits()
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(rows)))
    assert all(not set(examples.runs[train]) & set(examples.runs[test]) for train, test in splits)
    assert np.ptp([len(set(examples.runs[test])) for _, test in splits]) <= 1


@pytest.mark.parametrize("name", ["cart", "extra_trees"])
def test_memorising_a_run_earns_nothing(name):
    runs = dataset(80).assign(label=np.random.default_rng(0).choice(["ub", "sb", "rw", "cw"], 80))
    examples = Examples.of(pd.concat([runs] * 4, ignore_index=True))
    assert measure(examples, cross_validate(name, examples, SCORES, SETTINGS).predicted)["accuracy"] < 0.45


def test_probabilities_have_a_column_for_a_cause_that_a_fold_never_saw():
    rows = dataset(30)
    rows.loc[0, "label"] = "policer"
    evaluation = cross_validate("cart", Examples.of(rows), SCORES, SETTINGS)
    classes = np.array(evaluation.examples.classes)
    assert evaluation.probabilities[0, classes == "policer"] == 0
    assert (
        evaluation.probabilities[classes == evaluation.predicted[:, None]]
        == evaluation.probabilities.max(axis=1)
    ).all()


def test_figures_for_a_worked_example():
    examples = Examples.of(pd.DataFrame({"run": range(5), "label": ["ub", "ub", "ub", "ub", "sb"]}))
    predicted = np.array(["ub", "ub", "ub", "rw", "sb"])
    result = measure(examples, predicted)
    assert (result["accuracy"], result["macro_f1"]) == (0.8, pytest.approx((6 / 7 + 1) / 2))
    assert confusion(examples, predicted) == {
        "ub": {"ub": 3, "sb": 0, "rw": 1},
        "sb": {"ub": 0, "sb": 1, "rw": 0},
    }
    assert set(majority(examples)) == {"ub"}


@pytest.mark.parametrize("right", [900, 1000])
@pytest.mark.parametrize("copies", [1, 5])
def test_copies_of_a_run_do_not_narrow_the_interval(right, copies):
    runs = np.repeat(np.arange(1000), copies)
    wilson = binomtest(right, 1000).proportion_ci(method="wilson")
    assert interval(runs < right, runs) == pytest.approx(list(wilson), abs=1e-4)


def test_the_interval_covers_the_truth_when_rows_of_a_run_fail_together():
    random, runs = np.random.default_rng(0), np.repeat(np.arange(60), 8)
    bounds = np.array(
        [interval(random.random(480) < random.beta(0.9, 0.1, 60)[runs], runs) for _ in range(400)]
    )
    assert 0.92 <= np.mean((bounds[:, 0] <= 0.9) & (bounds[:, 1] >= 0.9)) <= 0.99


def test_a_left_out_group_is_really_left_out():
    rows = dataset(120, causes=("ub", "rw"))
    bbr = rows["param_congestion_control"] == "bbr"
    # Under this "bbr" the causes swap their looks, which only training on it could learn.
    rows.loc[bbr, "label"] = rows["label"].map({"ub": "rw", "rw": "ub"})
    rows.loc[bbr, "retransmission"] = 1.0
    rows.loc[bbr.idxmax(), "label"] = "policer"
    study = Study(read_sources([rows]), ["cart"], SETTINGS)
    result = leave_out(study, "cart", study.everything, SCORES, "param_congestion_control")["bbr"]
    assert (result["rows"], result["unlearnable_rows"]) == (bbr.sum() - 1, 1)
    assert result["accuracy"] < 0.1


def test_each_of_many_kinds_of_path_is_left_out_alike_on_any_number_of_threads():
    rows = dataset(60).assign(param_path=[f"path {run % 12}" for run in range(60)])
    studies = [Study(read_sources([rows]), [], Settings(read_tree(), jobs=jobs)) for jobs in (1, 2)]
    alone, together = (
        leave_out(each, "extra_trees", each.everything, SCORES, "param_path") for each in studies
    )
    assert alone == together
    assert [result["rows"] for result in alone.values()] == [5] * 12


def test_which_rows_and_columns_are_learned_from():
    rows = dataset(20).assign(feature_empty=np.nan)
    rows.loc[0, "purity"], rows.loc[1, "purity"], rows.loc[2, "kind"] = 0.79, 0.8, "short"
    rows.loc[3, "label"], rows.loc[4, "label"], rows.loc[5, "label"] = None, "Unknown", " Unshared bottleneck"
    data = read_sources([rows])
    assert data.skipped == {"unlabelled": 2, "impure": 1}
    assert data.features == (*SCORES, "feature_0", "feature_1")
    paper = Examples.of(data.rows).for_the_paper()
    assert (len(paper), paper.classes, data.notes) == (13, ("ub", "sb", "rw", "cw"), [])


def test_a_bare_csv_joins_a_dataset(tmp_path):
    bare = dataset(10, seed=1)[[*SCORES, "label"]].replace("app", "ap")
    pd.concat([bare, bare]).to_csv(tmp_path / "bare.csv", sep=";", decimal=",")
    data = read_sources([dataset(10), tmp_path / "bare.csv"])
    assert (len(data.rows), data.rows["run"].nunique(), data.features) == (30, 20, SCORES)
    np.testing.assert_array_equal(data.rows[list(SCORES)][10:20], bare[list(SCORES)])
    for note, words in zip(
        data.notes, ["no 'run' for 20 rows", "left out 2 features", "did you mean 'app'"], strict=True
    ):
        assert words in note


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"label": None}, "no row has a label"),
        ({"label": "ub"}, "at least two causes"),
        ({"label": range(60)}, "60 different values"),
        ({"run": "same"}, "from one run"),
        ({"rtt": "long"}, "'rtt' holds something other than numbers"),
        ({"purity": 95}, "share from 0 to 1"),
        (dict.fromkeys(SCORES, np.nan), "all five scores are empty"),
    ],
)
def test_data_that_cannot_be_learned_from(changes, message):
    with pytest.raises(InputError, match=message):
        read_sources([dataset().assign(**changes)])
