import itertools
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator
from training.synthetic import dataset

from tcplab.analysis.classifiers import NAMES, Settings, recipe
from tcplab.analysis.classifiers.cart import DepthSearchedTree
from tcplab.analysis.classifiers.folds import deal_folds
from tcplab.analysis.classifiers.genetic import GeneticTree
from tcplab.analysis.classifiers.handcrafted import HandcraftedTree
from tcplab.analysis.classifiers.optimum import exact_optimum
from tcplab.analysis.classifiers.rules import Rule, read_tree
from tcplab.core import SCORES, InputError

DATA = dataset(400, causes=("ub", "sb", "rw", "cw"))
X, Y = DATA[list(SCORES)], DATA["label"].to_numpy(str)
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def follow(tree, scores):
    """The meaning of a tree, written as plainly as possible."""
    if isinstance(tree, str):
        return tree
    passes = COMPARISONS[tree.comparison](scores[tree.score], tree.threshold)
    return np.where(passes, follow(tree.then, scores), follow(tree.otherwise, scores))


def rules(branches):
    comparisons = st.sampled_from(list(COMPARISONS))
    return st.builds(
        Rule, st.sampled_from(SCORES), comparisons, st.sampled_from([0.0, 1.0, 2.5]), branches, branches
    )


TREES = rules(st.recursive(st.sampled_from(["ub", "sb", "rw"]), rules, max_leaves=3))


def coarse_data(seed, rows, values):
    random = np.random.default_rng(seed)
    scores = {name: random.choice([np.nan, *range(values)], rows) for name in SCORES}
    return scores, random.choice(["ub", "sb", "rw", "cw"], rows)


@pytest.mark.parametrize("name", NAMES)
def test_every_classifier_keeps_the_estimator_contract(name):
    estimator = recipe(name).build(Settings(read_tree(), seed=1))
    assert is_classifier(estimator)
    with pytest.raises(NotFittedError):
        estimator.predict(X)
    parameters = estimator.get_params()
    assert estimator.fit(X[:200], Y[:200]) is estimator
    assert estimator.get_params() == parameters
    shares = estimator.predict_proba(X)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert (estimator.classes_[shares.argmax(axis=1)] == estimator.predict(X)).all()
    assert (clone(estimator).fit(X[:200], Y[:200]).predict_proba(X) == shares).all()
    assert estimator.score(X[200:], Y[200:]) > 0.85


def test_cart_passes_the_checks_of_scikit_learn():
    results = check_estimator(DepthSearchedTree(5, folds=2, random_state=0), on_skip=None, on_fail=None)
    assert results
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def test_the_depth_curve_equals_a_fit_at_each_depth():
    random = np.random.default_rng(0)
    values = random.normal(size=(300, 1))  # with one feature, ties between features cannot part the two trees
    labels = np.where(np.sin(3 * values[:, 0]) + random.normal(0, 0.4, 300) > 0, "ub", "sb")
    runs = np.arange(300) // 3
    cart = DepthSearchedTree(8, random_state=0).fit(values, labels, runs)
    folds, hits = deal_folds(labels, runs, 4, 0), np.zeros(8)
    for fold, depth in itertools.product(range(4), range(8)):
        test = folds == fold
        tree = DecisionTreeClassifier(criterion="entropy", max_depth=depth + 1).fit(
            values[~test], labels[~test]
        )
        hits[depth] += np.sum(tree.predict(values[test]) == labels[test])
    np.testing.assert_allclose(cart.validation_curve_, hits / 300)
    assert cart.depth_ == hits.argmax() + 1


@given(TREES, st.integers(0, 1000))
def test_a_tree_means_the_same_as_rule_model_and_file(tmp_path_factory, tree, seed):
    scores, labels = coarse_data(seed, 40, 4)
    matrix = np.column_stack(list(scores.values()))
    assert (HandcraftedTree(tree).fit(matrix, labels).predict(matrix) == follow(tree, scores)).all()
    path = tmp_path_factory.getbasetemp() / "tree.yaml"
    path.write_text(tree.to_yaml())
    assert read_tree(path) == tree


def brute_force(tree, scores, labels):
    choices = [
        set(scores[test.score][~np.isnan(scores[test.score])]) or {test.threshold} for test in tree.tests()
    ]
    trees = map(tree.with_thresholds, itertools.product(*choices))
    return max(np.mean(follow(candidate, scores) == labels) for candidate in trees)


@given(TREES, st.integers(0, 1000), st.integers(1, 60))
def test_the_exact_optimum_equals_brute_force(tree, seed, rows):
    # As many distinct values as keep brute force to about two thousand trees.
    scores, labels = coarse_data(seed, rows, min(40, int(2000 ** (1 / len(list(tree.tests()))))))
    optimum = exact_optimum(tree, scores, labels)
    assert optimum.accuracy == pytest.approx(brute_force(tree, scores, labels))
    assert optimum.accuracy == pytest.approx(np.mean(follow(optimum.tree, scores) == labels))


def test_the_shipped_tree_has_four_thresholds_and_its_optimum_equals_brute_force():
    tree, scores = read_tree(), {name: X[name].to_numpy().round(1)[:80] // 0.2 for name in SCORES}
    assert (len(list(tree.tests())), tree.causes()) == (4, {"ub", "sb", "rw", "cw"})
    assert exact_optimum(tree, scores, Y[:80]).accuracy == pytest.approx(brute_force(tree, scores, Y[:80]))


def test_a_search_that_would_take_too_long_gives_no_answer():
    assert exact_optimum(read_tree(), X, Y, max_work=20_000) is None


@pytest.mark.parametrize("seed", range(3))
def test_the_genetic_algorithm_nears_the_optimum_with_values_from_the_data(seed):
    genetic = GeneticTree(random_state=seed).fit(X, Y)
    assert 0 <= exact_optimum(read_tree(), X, Y).accuracy - genetic.score(X, Y) <= 0.01
    assert genetic.history_[-1] == genetic.score(X, Y)
    assert all(test.threshold in X[test.score].to_numpy() for test in genetic.tree_.tests())


def test_each_genetic_operator_does_its_part():
    def history(**settings):
        return GeneticTree(n_pop=30, generations=30, random_state=0, **settings).fit(X, Y).history_

    assert np.ptp(history(p_cross=0, p_mut=0)) == 0
    assert np.ptp(history(p_cross=1, p_mut=0)) > 0
    assert np.ptp(history(p_cross=0, p_mut=0.3)) > 0
    assert np.diff(history(p_mut=1, n_elite=1)).min() >= 0 > np.diff(history(p_mut=1, n_elite=0)).min()
    with pytest.raises(ValueError, match="n_elite"):
        history(n_elite=30)


def test_a_tree_as_a_student_types_it(tmp_path):
    (tmp_path / "tree.yaml").write_text(
        "IF: Receiver window≥50 %\nThen: Receiver Window\nelse: CW\n", "utf-8"
    )
    assert read_tree(tmp_path / "tree.yaml") == Rule("receiver_window", ">=", 0.5, "rw", "cw")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ub", ":1: expected the keys"),
        ("if: rtt > 1\nthen: ub", "'else' is missing"),
        ("if: rtt > 1\nthen: ub\nels: sb", ":3: .*did you mean 'else'"),
        ("if: rtt > 1\nthen: ub\nelse:\n  if: rt > 1\n  then: sb\n  else: cw", ":4: .*did you mean 'rtt'"),
        ("if: rtt > 1\nthen: rwnd\nelse: sb", ":2: .*'rwnd' is not a cause"),
        ("if: rtt = 1\nthen: ub\nelse: sb", ":1: .*not a test like"),
        ("if: rtt > 1,3\nthen: ub\nelse: sb", "decimal point"),
        ("if: rtt > nan\nthen: ub\nelse: sb", "not one number"),
    ],
)
def test_a_mistake_in_a_tree_is_named(tmp_path, text, message):
    (tmp_path / "tree.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_tree(tmp_path / "tree.yaml")
