"""Which features the main model leans on."""

from pathlib import Path

import numpy as np

from ....core import SCORES
from ...pages.figures import SERIES, Picture, styled, subplots
from ..evaluation import Evaluation
from ..study import Section, Study

_ROWS_PER_FOLD = 600
_FEATURES_DRAWN = 20


def section(study: Study) -> Section | None:
    if not study.main:
        return None
    importance = _permutation_importance(study.main, np.random.default_rng(study.settings.seed))
    template = Path(__file__).with_suffix(".html")
    pictures = {"importance": _picture(importance)}
    return Section("Which features matter", template, metrics={"importance": importance}, pictures=pictures)


def _permutation_importance(main: Evaluation, random: np.random.Generator) -> dict[str, float]:
    """How far the held-out probability of the right cause falls when one feature is shuffled among the rows.

    Accuracy would hardly move, because other features can stand in for almost any one.
    """
    lost, rows = np.zeros(len(main.features)), 0
    for model, (_, test) in zip(main.models, main.examples.splits(), strict=True):
        sample = main.examples.subset(random.permutation(test)[:_ROWS_PER_FOLD])
        is_right = sample.labels[:, None] == np.array(model.classes)
        matrix = sample.matrix(main.features)
        intact = model.predict_proba(matrix)[is_right].sum()
        for column in range(len(main.features)):
            shuffled = matrix.copy()
            shuffled[:, column] = random.permutation(matrix[:, column])
            lost[column] += intact - model.predict_proba(shuffled)[is_right].sum()
        rows += len(sample)
    return {main.features[column]: float(lost[column] / rows) for column in np.argsort(-lost, kind="stable")}


@styled()
def _picture(importance: dict[str, float]) -> Picture:
    names = list(importance)[:_FEATURES_DRAWN]
    figure, axes = subplots(size=(7.5, 1 + 0.25 * len(names)))
    colours = [SERIES[1] if name in SCORES else SERIES[0] for name in names]
    axes.barh(range(len(names)), [importance[name] for name in names], color=colours)
    axes.set_yticks(range(len(names)), [name.removeprefix("feature_")[:40] for name in names])
    axes.set(xlabel="fall in the probability of the right cause", ylim=(len(names) - 0.4, -0.6))
    axes.grid(False, axis="y")
    return Picture.of(
        figure,
        f"The {len(names)} of {len(importance)} features that matter most. Orange marks the paper's scores.",
    )
