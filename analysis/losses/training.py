"""Learn the cause of a loss from lab runs, and score it on held-out runs beside the two rules."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from ...collectors.qos.loss_rules import WTCP_K
from ...collectors.records import Array
from ...core import InputError
from ...core.words import count
from ...labeling.fidelity import fault
from ...labeling.runs import open_runs
from ..classifiers.folds import deal_folds
from ..models import Model, feature_matrix
from .boosted import BoostedTrees
from .evidence import CONGESTION, RANDOM, loss_model
from .truth import NOT_DROPPED, labelled_losses

FOLDS, ROUNDS = 5, 350
CAUSES = {"queue": CONGESTION, "early": CONGESTION, "policer": CONGESTION, "random": RANDOM}
"""By the emulator's reason. A policer, like a queue, drops because too much was sent."""
K_CANDIDATES = np.geomspace(0.25, 32, 15)
_MOST_OF_A_FLOW = 100
"""Losses learned from. One overshoot may lose thousands of packets, which would drown the other flows."""


@dataclass(frozen=True)
class LossTraining:
    model: BoostedTrees
    """Trained on all runs."""
    scores: list[dict[str, Any]]
    """From held-out runs: a row for each method and each group of losses."""
    wtcp_k: float
    """The best K for all runs."""
    runs: int
    unmatched: int
    """Losses that a capture suggested but that no link logged. They have no truth, and are left out."""


Datasets = str | PathLike[str] | Iterable[str | PathLike[str]]
Progress = Callable[[int, int], None]


def train_losses(datasets: Datasets, seed: int = 0, progress: Progress | None = None) -> LossTraining:
    """Train on the captures in folders that `tcplab run` wrote. `progress` counts the runs that were read."""
    losses, name = _read(datasets, progress)
    return learn(losses, seed, name)


def score_losses(
    datasets: Datasets, model: Model | str | PathLike[str] | None = None, progress: Progress | None = None
) -> list[dict[str, Any]]:
    """Score a model, by default the shipped one, and the rules on runs that it has not learned from."""
    chosen = loss_model(model)
    losses, name = _read(datasets, progress)
    losses = _with_causes(losses, 1, name)
    return _scores(losses.assign(chance=_chance_random(chosen, losses), k=WTCP_K))


def _read(datasets: Datasets, progress: Progress | None) -> tuple[pd.DataFrame, str]:
    folders = [datasets] if isinstance(datasets, str | PathLike) else list(datasets)
    runs = {run.name: run for folder in folders for run in open_runs(folder) if not fault(run.record)}
    tables: list[pd.DataFrame] = []
    for done, run in enumerate(runs.values(), 1):
        tables += labelled_losses(run)
        if progress:
            progress(done, len(runs))
    name = ", ".join(map(str, folders))
    if not tables:
        raise InputError("no capture here shows a loss; record some with 'tcplab run loss-causes'", name)
    return pd.concat(tables, ignore_index=True), name


def _with_causes(losses: pd.DataFrame, least_runs: int, name: str | None) -> pd.DataFrame:
    losses = losses.assign(cause=losses["reason"].map(CAUSES)).dropna(subset="cause").reset_index(drop=True)
    for cause in (RANDOM, CONGESTION):
        if (found := losses.loc[losses["cause"] == cause, "run"].nunique()) < least_runs:
            raise InputError(
                f"this needs {cause} losses in at least {count(least_runs, 'run')}, not {found}", name
            )
    return losses


def _chance_random(model: Model, losses: pd.DataFrame) -> Array:
    return model.predict_proba(feature_matrix(model, losses))[:, model.classes.index(RANDOM)]


def learn(losses: pd.DataFrame, seed: int = 0, name: str | None = None, rounds: int = ROUNDS) -> LossTraining:
    """The same from the rows of `labelled_losses`."""
    unmatched = int((losses["reason"] == NOT_DROPPED).sum())
    losses = _with_causes(losses, FOLDS, name)
    folds = deal_folds(losses["cause"].to_numpy(str), losses["run"].to_numpy(str), FOLDS, seed)
    chance, k = np.zeros(len(losses)), np.zeros(len(losses))
    for fold in range(FOLDS):
        known, hidden = losses[folds != fold], folds == fold
        model = _fit(known, seed, rounds)
        chance[hidden] = _chance_random(model, losses[hidden])
        k[hidden] = best_k(known)
    scores = _scores(losses.assign(chance=chance, k=k))
    runs = int(losses["run"].nunique())
    model = replace(_fit(losses, seed, rounds), metadata={"runs": runs, "seed": seed, "held_out": scores})
    return LossTraining(model, scores, best_k(losses), runs, unmatched)


def _fit(losses: pd.DataFrame, seed: int, rounds: int = ROUNDS) -> BoostedTrees:
    shuffled = losses.sample(frac=1, random_state=seed)
    kept = shuffled.groupby(["run", "point", "flow", "cause"]).head(_MOST_OF_A_FLOW)
    features = [name for name in kept.columns if name.startswith("feature_") and kept[name].notna().any()]
    booster = HistGradientBoostingClassifier(
        max_iter=rounds,
        learning_rate=0.06,
        min_samples_leaf=min(200, 1 + len(kept) // 50),
        l2_regularization=30.0,
        max_features=0.1,
        max_bins=31,
        early_stopping=False,
        class_weight="balanced",
        random_state=seed,
    )
    return BoostedTrees.from_sklearn(booster.fit(kept[features].to_numpy(), kept["cause"]), features)


def best_k(losses: pd.DataFrame) -> float:
    """The K with which WTCP's rule has the highest mean of the two recalls."""
    timed = losses.dropna(subset="wtcp_deviation")
    deviation, is_random = timed["wtcp_deviation"].to_numpy(), (timed["cause"] == RANDOM).to_numpy()
    if is_random.all() or not is_random.any():
        return float("nan")
    merit = [(deviation[is_random] < k).mean() + (deviation[~is_random] >= k).mean() for k in K_CANDIDATES]
    return float(K_CANDIDATES[np.argmax(merit)])


def _scores(losses: pd.DataFrame) -> list[dict[str, Any]]:
    """The rules need arrival times, so the three methods meet on the receiver's captures."""
    groups = {
        "all": losses,
        "alone": losses[~losses["cross_traffic"]],
        "cross traffic": losses[losses["cross_traffic"]],
        "drop-tail": losses[losses["drop_tail"]],
        "AQM or policer": losses[~losses["drop_tail"]],
    }
    rows = []
    for name, group in groups.items():
        views = {point: group[group["point"] == point] for point in ("both", "sender", "receiver")}
        timed = views["receiver"].dropna(subset="wtcp_deviation")
        answers = (
            *(("model", point, part, part["chance"], part["chance"] > 0.5) for point, part in views.items()),
            ("wtcp", "receiver", timed, -timed["wtcp_deviation"], timed["wtcp_deviation"] < timed["k"]),
            ("biaz", "receiver", timed, timed["biaz"], timed["biaz"] > 0),
        )
        for method, point, part, rank, says_random in answers:
            if part["cause"].nunique() == 2:
                found = _score((part["cause"] == RANDOM).to_numpy(), rank.to_numpy(), says_random.to_numpy())
                rows.append({"runs": name, "method": method, "capture": point} | found)
    return rows


def _score(is_random: Array, rank: Array, says_random: Array) -> dict[str, Any]:
    recalls = float(says_random[is_random].mean()), float(1 - says_random[~is_random].mean())
    return {
        "random": int(is_random.sum()),
        "congestion": int((~is_random).sum()),
        "auc": float(roc_auc_score(is_random, rank)),
        "random_recall": recalls[0],
        "congestion_recall": recalls[1],
        "balanced_accuracy": sum(recalls) / 2,
    }
