"""Sets of plausible causes: the credal classifiers beside conformal prediction."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from ....core import SCORES
from ...models import Model, TreeEnsemble
from ...uncertainty import credal
from ...uncertainty.naive_credal import naive_credal_sets
from ...uncertainty.sets import conformal_sets, score_sets
from ..evaluation import Evaluation
from ..study import Section, Study

CONFORMAL_LEVEL = 0.99
TITLES = {
    "best_guess": "Extra-Trees, best guess alone",
    "credal_forest": "Credal forest",
    "conformal": f"Conformal prediction at {CONFORMAL_LEVEL:.0%} (yardstick)",
    "credal_tree": "Credal tree on the five scores",
    "naive_credal": "Naive credal classifier on the five scores",
}


def section(study: Study) -> Section | None:
    if not study.main:
        return None
    truth = study.main.examples.labels[:, None] == np.array(study.main.examples.classes)
    sets = _held_out_sets(study.main, truth, study.settings.seed)
    return Section(
        "Plausible causes",
        Path(__file__).with_suffix(".html"),
        values={"titles": TITLES, "odds": credal.ODDS},
        metrics={"plausible": {name: score_sets(sets[name], truth) for name in TITLES}},
    )


def _held_out_sets(main: Evaluation, truth: NDArray[np.bool_], seed: int) -> dict[str, NDArray[np.bool_]]:
    examples = main.examples
    classes = list(examples.classes)
    matrix, scores = examples.matrix(main.features), examples.matrix(SCORES)
    sets = {name: np.zeros_like(truth) for name in TITLES}
    sets["best_guess"] = main.predicted[:, None] == np.array(classes)

    def columns(model: Model) -> NDArray[np.intp]:
        return np.array([classes.index(name) for name in model.classes])

    for forest, (train, test) in zip(main.models, examples.splits(), strict=True):
        sets["credal_forest"][np.ix_(test, columns(forest))] = credal.plausible(forest, matrix[test])

        calibration = main.probabilities[train][truth[train]]
        sets["conformal"][test] = conformal_sets(main.probabilities[test], calibration, CONFORMAL_LEVEL)

        grown = DecisionTreeClassifier(min_samples_leaf=5, random_state=seed)
        tree = TreeEnsemble.from_sklearn(grown.fit(scores[train], examples.labels[train]), SCORES)
        sets["credal_tree"][np.ix_(test, columns(tree))] = credal.plausible(tree, scores[test], 2, odds=1)

        sets["naive_credal"][test] = naive_credal_sets(scores[train], truth[train], scores[test], 1)
    return sets
