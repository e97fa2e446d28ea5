import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs
from sklearn.ensemble import ExtraTreesClassifier

from tcplab.analysis.models import Leaf, Split, TreeEnsemble
from tcplab.analysis.uncertainty.credal import in_words, plausible, undominated, undominated_by_all
from tcplab.analysis.uncertainty.naive_credal import dominance, naive_credal_sets
from tcplab.analysis.uncertainty.sets import conformal_sets, score_sets


def stump(left, right):
    return TreeEnsemble.from_tree(Split(0, 0.5, Leaf(left), Leaf(right)), ["x"], ["ub", "sb", "rw", "cw"])


def test_a_credal_tree_keeps_each_class_whose_upper_probability_reaches_the_best_lower_one():
    sets = plausible(stump([6, 3, 1, 0], [4, 3, 1, 0]), [[0], [1]], prior_strength=2, odds=1)
    assert sets.tolist() == [[True, False, False, False], [True, True, False, False]]


def test_the_same_shares_rule_out_more_when_more_rows_stand_behind_them():
    sets = plausible(stump([1, 0, 0, 0], [300, 0, 0, 0]), [[0], [1]], prior_strength=1)
    assert sets.sum(axis=1).tolist() == [4, 1]


def test_a_tree_without_counts_gives_single_answers():
    assert plausible(stump([1, 0, 0, 0], [0, 0, 1, 0]), [[0], [1]]).sum(axis=1).tolist() == [1, 1]


@given(
    st.lists(st.integers(0, 50), min_size=2, max_size=7), st.floats(0.01, 5), st.floats(0, 5), st.floats(1, 9)
)
def test_sets_hold_the_best_class_and_grow_with_the_prior_strength(counts, strength, more, odds):
    counts = np.array(counts, dtype=float)
    kept = undominated(counts, strength, odds)
    assert kept[counts.argmax()]
    assert (undominated(counts, strength + more, odds) >= kept).all()


@pytest.mark.parametrize(("strength", "odds"), [(1, 5.1333), (2, 3.36)])
def test_worked_values_of_the_naive_credal_classifier(strength, odds):
    found = dominance(np.array([10.0, 10.0]), np.array([[[8.0, 7.0], [2.0, 3.0]]]), strength)
    assert found[0, 0, 1] == pytest.approx(odds, abs=1e-4)


@pytest.fixture(scope="module")
def blobs():
    rows, labels = make_blobs(3000, 4, centers=4, cluster_std=4, random_state=0)
    forest = ExtraTreesClassifier(40, random_state=0).fit(rows[:600], labels[:600])
    return rows, labels[:, None] == np.arange(4), TreeEnsemble.from_sklearn(forest, list("abcd"))


def test_a_credal_forest_withholds_the_answers_that_would_be_wrong(blobs):
    rows, truth, model = blobs
    accuracy = truth[np.arange(600, 3000), model.predict_proba(rows[600:]).argmax(axis=1)].mean()
    result = score_sets(plausible(model, rows[600:]), truth[600:])
    assert min(result["coverage"], result["single_accuracy"]) > accuracy + 0.1
    assert result["empty_share"] == 0


def test_naive_credal_sets_shrink_with_data_and_accept_missing_values(blobs):
    rows, truth, _ = blobs
    rows = np.where(np.random.default_rng(0).random(rows.shape) < 0.1, np.nan, rows)
    few, many = (
        score_sets(naive_credal_sets(rows[:count], truth[:count], rows[2000:], 1), truth[2000:])
        for count in (30, 2000)
    )
    assert few["mean_size"] > 1.5 > many["mean_size"] >= 1
    assert many["single_accuracy"] > 0.6


def test_conformal_sets_cover_as_promised(blobs):
    rows, truth, model = blobs
    probabilities = model.predict_proba(rows)
    sets = conformal_sets(probabilities[1800:], probabilities[600:1800][truth[600:1800]], 0.9)
    assert 0.87 < score_sets(sets, truth[1800:])["coverage"] < 0.94
    assert conformal_sets(probabilities, np.ones(12), 0.95).all()  # too few rows to promise anything


def test_scores_of_sets():
    sets = np.array([[1, 0], [1, 1], [0, 1], [0, 0]], dtype=bool)
    assert score_sets(sets, np.array([[True, False]] * 4)) == pytest.approx(
        {"coverage": 0.5, "mean_size": 1, "single_share": 0.5, "single_accuracy": 0.5, "empty_share": 0.25,
         "u65": 1.65 / 4}
    )  # fmt: skip


def test_sets_in_words():
    assert in_words(["rw"]) == "receiver window"
    assert in_words(["sb", "cw"]) == "shared bottleneck or congestion avoidance"
    assert in_words(["sb", "cw", "app"]) == "shared bottleneck, congestion avoidance or application"


def test_a_committee_keeps_a_class_while_one_member_does():
    shares = np.array([[[0.98, 0.01, 0.01], [0.98, 0.01, 0.01]], [[0.97, 0.02, 0.01], [0.6, 0.39, 0.01]]])
    assert undominated_by_all(shares, odds=10).tolist() == [[True, False, False], [True, True, False]]
