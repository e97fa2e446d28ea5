"""The paper's experiment: five scores, bulk periods, four causes."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from ....core.tables import write_csv
from ...classifiers import recipe
from ...pages.figures import MUTED, SERIES, Picture, styled, subplots
from ..evaluation import confusion, majority, measure
from ..study import Section, Study
from .confusion import confusion_picture


def section(study: Study) -> Section:
    paper = study.paper
    metrics = {"majority": measure(paper, majority(paper))}
    models = {}
    for name in study.titles:
        predicted, fitted = study.evaluation(name, paper).predicted, study.fitted(name, paper)
        metrics[name] = measure(paper, predicted) | {
            "training_accuracy": float(np.mean(fitted.predict(paper) == paper.labels)),
            "paper_accuracy": recipe(name).paper_accuracy,
            "confusion": confusion(paper, predicted),
        }
        if fitted.model:
            models[name] = fitted.model
    pictures = {
        "accuracy": _accuracy_picture(study, metrics),
        "confusion": confusion_picture(
            {title: metrics[name]["confusion"] for name, title in study.titles.items()}
        ),
    }
    template = Path(__file__).with_suffix(".html")
    texts = {"predictions.csv": _predictions(study)}
    return Section("Accuracy", template, metrics=metrics, pictures=pictures, models=models, texts=texts)


def _predictions(study: Study) -> str:
    """Every row's held-out answers, for finding the runs that a classifier gets wrong."""
    rows = study.everything.rows
    table = rows.filter(["run", "flow", "view", "start", "end", "label"]).assign(fold=study.everything.folds)
    for name in study.titles:
        table.loc[study.paper.rows.index, name] = study.evaluation(name, study.paper).predicted
    if study.main:
        table["model"] = study.main.predicted
    buffer = io.StringIO()
    write_csv(buffer, list(table.columns), table.itertuples(index=False))
    return buffer.getvalue()


@styled()
def _accuracy_picture(study: Study, metrics: dict[str, dict[str, Any]]) -> Picture:
    figure, axes = subplots(size=(8, 1.2 + 0.36 * len(study.titles)))
    results = [metrics[name] for name in study.titles]
    places = np.arange(len(results))
    axes.hlines(places, *np.transpose([result["interval"] for result in results]), color=SERIES[0])
    axes.plot(
        [result["accuracy"] for result in results], places, "o", label="this data, with its 95% interval"
    )
    theirs = np.array([result["paper_accuracy"] for result in results], dtype=float)
    axes.plot(theirs, places, "D", markerfacecolor="none", label="the paper, on its own data")
    axes.axvline(metrics["majority"]["accuracy"], color=MUTED, linestyle=":", label="commonest cause")
    axes.set_yticks(places, list(study.titles.values()))
    axes.set(xlabel="accuracy", xlim=(None, 1.01), ylim=(len(results) - 0.5, -0.5))
    figure.legend(loc="outside upper right", ncols=3)
    return Picture.of(figure, "Accuracy of each classifier on runs that it was not trained on.")
