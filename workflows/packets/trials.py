"""The single trainings of which the studies consist."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.metrics import f1_score

from ...analysis.packets import MODELS
from ...analysis.packets.learning import Schedule, Weights, fit, shares
from ...analysis.packets.networks import Classifier
from ...collectors.records import Array
from ...collectors.sequences import Passages

LENGTHS = (5, 16, 64, 256, 1024)
PLACES = {"start": (0.0, 0.0), "mid-transfer": (0.3, 0.9)}
RUNS_OF_A_CAUSE = (1, 2, 5, 20)
STARTS = ("pre-trained", "from scratch")

_MODEL = "pert_concat"
_PACKETS_A_STEP = 4096
_TEST_WINDOWS = 4


@dataclass(frozen=True)
class Trial:
    study: str
    series: str
    size: int
    """Packets in a window, or labelled runs of each cause; 0 where the study varies neither."""
    fold: int

    @property
    def name(self) -> str:
        return f"{self.study}-{self.series}-{self.size}-{self.fold}".replace(" ", "-")


def trials_of(fold: int) -> list[Trial]:
    return [
        *(Trial("packets", place, length, fold) for length in reversed(LENGTHS) for place in PLACES),
        *(Trial("epochs", name, 0, fold) for name in MODELS),
        *(Trial("labels", start, count, fold) for count in RUNS_OF_A_CAUSE for start in STARTS),
    ]


@dataclass(frozen=True)
class Material:
    """Passages that begin with their flows, and each one's label, run and fold as numbers."""

    passages: Passages
    labels: Array
    runs: Array
    folds: Array

    def split(self, fold: int) -> tuple[Array, Array]:
        return np.flatnonzero(self.folds != fold), np.flatnonzero(self.folds == fold)


def run_trial(
    trial: Trial, material: Material, encoder: Weights, schedule: Schedule, seed: int
) -> list[float]:
    """Macro-F1 on the fold's held-out runs: after each epoch in that study, and else at the end."""
    train, test = material.split(trial.fold)
    name, held_out, truth = _MODEL, material.passages.subset(test), material.labels[test]
    if trial.study == "packets":
        batch = max(min(schedule.batch, _PACKETS_A_STEP // trial.size), 8)
        schedule = replace(schedule, length=trial.size, places=PLACES[trial.series], batch=batch)
        # Each window is an example of its own here: the question is what so many packets show.
        places = np.unique(np.linspace(*schedule.places, _TEST_WINDOWS))
        windows = held_out.cut(
            np.arange(len(test)).repeat(len(places))[:, None],
            np.resize(places, (len(test) * len(places), 1)),
            trial.size,
        )
        truth = truth.repeat(len(places))
    elif trial.study == "epochs":
        name, windows = trial.series, held_out.spread(_TEST_WINDOWS)
    else:
        train, windows = _few(material, train, trial.size, seed), held_out.spread()
        schedule = replace(schedule, steps=max(schedule.steps // 4, 1))

    scores: list[float] = []

    def score(network: Classifier) -> None:
        answers = shares(network, windows).argmax(axis=1)
        scores.append(
            float(f1_score(truth, answers, labels=np.unique(truth), average="macro", zero_division=0))
        )

    pretrained = name.startswith("pert") and trial.series != "from scratch"
    network = fit(
        name,
        material.passages.subset(train),
        material.labels[train],
        material.labels.max() + 1,
        schedule,
        seed,
        encoder if pretrained else None,
        score if trial.study == "epochs" else lambda network: None,
    )
    if not scores:
        score(network)
    return scores


def _few(material: Material, train: Array, count: int, seed: int) -> Array:
    """The rows of `count` runs of each cause. Both rivals get the same; a larger count adds to them."""
    random, chosen = np.random.default_rng(seed), []
    for label in np.unique(material.labels[train]):
        rows = train[material.labels[train] == label]
        runs = random.permutation(np.unique(material.runs[rows]))[:count]
        chosen.append(rows[np.isin(material.runs[rows], runs)])
    return np.concatenate(chosen)
