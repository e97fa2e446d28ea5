"""The report's section: the four packet models, trained and tested in the folds of the trees."""

from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from joblib import Parallel, delayed

from ...collectors.records import Array
from ...collectors.sequences import FIELDS, WINDOW_PACKETS, WINDOWS, Passages
from ...core import words
from ..pages.figures import Picture, styled, subplots
from ..training.evaluation import confusion, measure
from ..training.examples import Examples
from ..training.sections.confusion import confusion_picture
from ..training.study import MAIN_CLASSIFIER, Section, Study
from . import MODELS
from .corpus import labelled_passages, runs_of, unlabelled_passages
from .learning import Schedule, Weights, fit, pretrain, shares, weights_of
from .model import PacketModel
from .networks import Classifier

_EXAMINED = "pert_concat"
_MOST_EXAMINED = 200  # rows of a fold

# The unlabelled captures and their warnings, from `check` until `section`: a pipe can be read only once.
_OWN: WeakKeyDictionary[Study, tuple[list[Passages], list[str]]] = WeakKeyDictionary()


@dataclass
class _Fold:
    masking: dict[str, float]
    weights: dict[str, Weights] = field(default_factory=dict)
    shares: dict[str, Array] = field(default_factory=dict)
    importance: list[float] = field(default_factory=list)


def check(study: Study) -> None:
    """Refuse before the trees are trained."""
    runs_of(study.data)
    notes: list[str] = []
    _OWN[study] = (
        [part for path in study.unlabelled for part in unlabelled_passages(path, notes.append)],
        notes,
    )


def section(study: Study) -> Section:
    examples, (own, notes) = study.everything, _OWN.pop(study)
    passages = labelled_passages(study.data, examples.rows, study.progress)
    passages = Passages.join([passages, *own]) if own else passages
    labels = np.array([examples.classes.index(label) for label in examples.labels])
    everything = np.arange(len(examples))
    splits = [*examples.splits(), (everything, everything[:0])]
    tasks = (
        delayed(_train_fold)(
            passages, labels, train, test, Schedule.for_rows(len(train)), study.settings.seed
        )
        for train, test in splits
    )
    folds: list[_Fold] = []
    study.progress(f"packet models: {len(splits) - 1} folds, and then all rows")
    for fold in Parallel(min(study.settings.jobs, len(splits)), return_as="generator")(tasks):
        folds.append(fold)
        study.progress(f"packet models: {len(folds)} of {len(splits)} done")
    *folds, final = folds

    metrics: dict[str, Any] = {}
    all_causes = {}
    order = np.argsort(np.concatenate([test for _, test in splits]))
    for name in MODELS:
        held_out = np.concatenate([fold.shares[name] for fold in folds])[order]
        metrics[name] = _result(study.paper, examples, held_out) | {
            "parameters": sum(array.size for array in final.weights[name].values())
        }
        all_causes[name] = _result(examples, examples, held_out)
    importance = dict(zip(FIELDS, np.mean([fold.importance for fold in folds], axis=0).tolist(), strict=True))
    metrics["packets"] = {
        "window_packets": WINDOW_PACKETS,
        "windows": WINDOWS,
        "unlabelled_flows": len(passages) - len(examples),
        "masking": {key: float(np.mean([fold.masking[key] for fold in folds])) for key in folds[0].masking},
        "importance": importance,
        "all_causes": all_causes,
    }
    pictures = {
        "packets_confusion": confusion_picture({name: metrics[name]["confusion"] for name in MODELS}),
        "packets_importance": _importance_picture(importance),
    }
    origin = {"torch": version("torch")}
    models: dict[str, Any] = {
        name: PacketModel(name=name, classes=examples.classes, extras=weights, metadata=origin)
        for name, weights in final.weights.items()
    }
    values = {"titles": MODELS, "trees": _trees(study)}
    metrics = (
        metrics
        | {"versions": origin}
        | ({"dataset": {"notes": [*study.data.notes, *notes]}} if notes else {})
    )
    return Section("Packet sequences", Path(__file__).with_suffix(".html"), values, metrics, pictures, models)


def _train_fold(
    passages: Passages, labels: Array, train: Array, test: Array, schedule: Schedule, seed: int
) -> _Fold:
    """Passages beyond the labelled ones are the user's own. Not even pre-training sees the test rows."""
    for_pretraining = passages.subset(np.concatenate([train, np.arange(len(labels), len(passages))]))
    held_out = passages.subset(test if len(test) else train)
    encoder, masking = pretrain(for_pretraining, held_out, schedule.pretraining_steps, seed)
    fold = _Fold(masking)
    for name in MODELS:
        start = encoder if name.startswith("pert") else None
        network = fit(name, passages.subset(train), labels[train], labels.max() + 1, schedule, seed, start)
        fold.weights[name] = weights_of(network)
        if len(test):
            fold.shares[name] = shares(network, held_out.spread())
            if name == _EXAMINED:
                fold.importance = _importance(network, held_out, labels[test], seed)
    return fold


def _importance(network: Classifier, passages: Passages, labels: Array, seed: int) -> list[float]:
    """How much probability the right cause loses when a field comes from another row."""
    chosen = np.random.default_rng(seed).permutation(len(labels))[:_MOST_EXAMINED]
    windows = passages.subset(chosen).spread(3)

    def belief(windows: Array) -> float:
        return float(shares(network, windows)[np.arange(len(chosen)), labels[chosen]].mean())

    whole, others = belief(windows), np.roll(windows, 1, axis=0)
    return [whole - belief(np.where(swapped, others, windows)) for swapped in np.eye(len(FIELDS), dtype=bool)]


def _result(part: Examples, whole: Examples, held_out: Array) -> dict[str, Any]:
    """Like the trees of the paper's experiment, a model chooses among the causes that `part` has."""
    rows, columns = (
        whole.rows.index.get_indexer(part.rows.index),
        list(map(whole.classes.index, part.classes)),
    )
    predicted = np.array(part.classes)[held_out[rows][:, columns].argmax(axis=1)]
    return measure(part, predicted) | {"confusion": confusion(part, predicted)}


def _trees(study: Study) -> dict[str, dict[str, Any]]:
    """The rivals, on the same rows."""
    if MAIN_CLASSIFIER not in study.titles:
        return {}
    return {
        "the five scores" if name == "scores" else words.count(len(features), "feature"): {
            part: measure(examples, study.evaluation(MAIN_CLASSIFIER, examples, features).predicted)
            for part, examples in (("paper", study.paper), ("everything", study.everything))
        }
        for name, features in study.feature_sets.items()
    }


@styled()
def _importance_picture(importance: dict[str, float]) -> Picture:
    figure, axes = subplots(size=(8, 3.4))
    names = sorted(importance, key=importance.__getitem__)
    axes.barh(names, [importance[name] for name in names])
    axes.set(xlabel="probability that the right cause loses")
    return Picture.of(
        figure, f"What {_EXAMINED} relies on: each field in turn is taken from another held-out row."
    )
