"""Accuracy on a congestion control or a kind of path that training never saw."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.parallel import Parallel, delayed

from ....core import SCORES
from ...pages.figures import Picture, styled, subplots
from ..evaluation import fit, measure
from ..examples import Examples
from ..study import MAIN_CLASSIFIER, Section, Study
from .feature_sets import SET_TITLES

COLUMNS = {"congestion_control": "param_congestion_control", "path": "param_path"}
MAX_GROUPS = 64
"""Each group costs a fit, so only this many of the largest are left out in turn."""
MANY_GROUPS, FEWER_TREES = 10, 30
"""With more groups than that, each gets a smaller forest."""

Results = dict[str, dict[str, Any]]


def leave_out(study: Study, name: str, examples: Examples, features: Sequence[str], column: str) -> Results:
    """For each value of `column`, train on the runs that have no row with it, and test on its rows.

    Rows whose cause occurs nowhere else cannot be got right; they are counted apart, as `unlearnable_rows`.
    """
    groups = examples.groups(column)
    values = sorted(sorted(groups, key=lambda value: -groups[value].sum())[:MAX_GROUPS])
    many = len(values) > MANY_GROUPS
    settings = replace(study.settings, trees=FEWER_TREES, jobs=1) if many else study.settings

    def result(chosen: NDArray[np.bool_]) -> dict[str, Any] | None:
        train = examples.subset(~np.isin(examples.runs, examples.runs[chosen]))
        test = examples.subset(chosen & np.isin(examples.labels, train.classes))
        if not len(test):
            return None
        predicted = fit(name, train, features, settings).predict(test)
        return measure(test, predicted) | {"unlearnable_rows": int(chosen.sum()) - len(test)}

    threads = Parallel(study.settings.jobs if many else 1, prefer="threads")
    results = threads(delayed(result)(groups[value]) for value in values)
    return {value: found for value, found in zip(values, results, strict=True) if found}


def section(study: Study) -> Section | None:
    by_classifier = {
        name: leave_out(study, name, study.paper, SCORES, COLUMNS["congestion_control"])
        for name in study.titles
    }
    metrics: dict[str, Any] = {name: {"left_out": results} for name, results in by_classifier.items()}
    tables = [
        ("paper", "congestion_control", {study.titles[name]: by_classifier[name] for name in study.titles})
    ]
    if study.main:
        metrics["left_out"] = {}
        for group, column in COLUMNS.items():
            by_set = metrics["left_out"][group] = {
                key: leave_out(study, MAIN_CLASSIFIER, study.everything, features, column)
                for key, features in study.feature_sets.items()
            }
            tables.append(
                ("all_causes", group, {SET_TITLES[key]: results for key, results in by_set.items()})
            )
    tables = [table for table in tables if any(table[2].values())]
    if not tables:
        return None
    pictures = {f"left_out_{scope}_{group}": _picture(group, series) for scope, group, series in tables}
    values = {
        "tables": tables,
        "kinds": {group: len(study.everything.groups(column)) for group, column in COLUMNS.items()},
        "limits": {"groups": MAX_GROUPS, "many": MANY_GROUPS, "trees": FEWER_TREES},
    }
    return Section("On unseen networks", Path(__file__).with_suffix(".html"), values, metrics, pictures)


@styled()
def _picture(group: str, series: dict[str, Results]) -> Picture:
    values = list(next(iter(series.values())))
    figure, axes = subplots(size=(8, 1.1 + len(values) * (0.14 + 0.11 * len(series))))
    for number, (title, results) in enumerate(series.items()):
        places = np.arange(len(values)) + 0.75 * ((number + 0.5) / len(series) - 0.5)
        (dots,) = axes.plot(
            [results[value]["accuracy"] for value in values], places, "o", markersize=5, label=title
        )
        axes.hlines(places, *np.transpose([results[value]["interval"] for value in values]), dots.get_color())
    axes.set_yticks(range(len(values)), [value[:30] for value in values])
    axes.set(xlabel="accuracy", ylim=(len(values) - 0.5, -0.5))
    axes.grid(False, axis="y")
    figure.legend(loc="outside upper right", ncols=5)
    return Picture.of(
        figure,
        f"Accuracy on each {group.replace('_', ' ')} when it is left out of training, with 95% intervals.",
    )
