"""The paper's experiment: join held-out traces end to end, and see how much of them is recognised."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core import Cause, InputError
from .changes import SPREADS, Indices, complexity, wild_changes
from .finder import PhaseFinder, TracePhase
from .traces import Sources, Trace, read_traces

TOLERANCE = 3
"""A change point is right if it is within this many samples of a join."""
_FOLDS = 10
_POINTS_ALONG = 500


@dataclass(frozen=True, eq=False)
class Trial:
    """One joined trace: its true phases, its change points, and the phases that were found."""

    parts: list[Trace]
    changes: Indices
    found: list[TracePhase]
    consecutive: list[TracePhase]
    """What is found if only neighbouring change points make candidates."""

    @property
    def truth(self) -> list[TracePhase]:
        stops = np.cumsum([len(part) for part in self.parts]).tolist()
        return [
            TracePhase(stop - len(part), stop, str(part.label), 1.0)
            for part, stop in zip(self.parts, stops, strict=True)
        ]

    def right(self, phases: list[TracePhase]) -> NDArray[np.bool_]:
        """For each sample, whether `phases` give it its true type."""
        return np.asarray(_types(phases) == _types(self.truth))

    def hits(self, points: Indices) -> NDArray[np.bool_]:
        """(joins, points): which of `points` lie at which join."""
        joins = np.array([phase.start for phase in self.truth[1:]])
        return np.asarray(np.abs(joins[:, None] - points) <= TOLERANCE)


@dataclass(frozen=True, eq=False)
class Experiment:
    trials: list[Trial]
    complexities: dict[str, list[float]]
    """Each example's complexity, under each measure of spread."""
    held_out: str
    interleaved: int

    def correctness(self) -> list[float]:
        return [float(trial.right(trial.found).mean()) for trial in self.trials]

    def correctness_along(self) -> NDArray[np.float64]:
        """The share of trials that are right, at evenly spaced places from a trace's start to its end."""
        places = (np.arange(_POINTS_ALONG) + 0.5) / _POINTS_ALONG
        right = (trial.right(trial.found) for trial in self.trials)
        return np.asarray(np.mean([row[(places * len(row)).astype(int)] for row in right], axis=0))

    def recall(self) -> list[float]:
        return [float(trial.hits(trial.changes).any(axis=1).mean()) for trial in self.trials]

    def precision(self) -> list[float]:
        return [
            float(trial.hits(trial.changes).any(axis=0).sum() / max(len(trial.changes), 1))
            for trial in self.trials
        ]

    def metrics(self) -> dict[str, Any]:
        trials = self.trials
        kept = [
            trial.hits(np.array([phase.start for phase in trial.found[1:]])).any(axis=0) for trial in trials
        ]
        means: dict[str, Any] = {
            "correctness": self.correctness(),
            "correctness_of_consecutive_pairs": [trial.right(trial.consecutive).mean() for trial in trials],
            "unknown": [(_types(trial.found) == Cause.UNKNOWN.value).mean() for trial in trials],
            "change_point_recall": self.recall(),
            "change_point_precision": self.precision(),
            "boundary_precision": np.concatenate(kept).tolist() or [1.0],
            "change_points": [len(trial.changes) for trial in trials],
        }
        return {"runs": len(trials), "held_out": self.held_out} | {
            name: float(np.mean(values)) for name, values in means.items()
        }


def run_experiment(
    examples: Sources,
    tests: Sources = (),
    *,
    runs: int = 300,
    joined: int = 5,
    shortest: int | None = None,
    seed: int = 0,
) -> Experiment:
    """Join `joined` of the labelled `tests`, `runs` times. Without tests, examples are held out in turn."""
    examples, tests = read_traces(examples, labelled=True), read_traces(tests, labelled=True)
    needed = joined if tests else 2 * joined
    if len(tests or examples) < needed:
        cause = f"the experiment needs at least {needed} labelled traces, not {len(tests or examples)}"
        raise InputError(cause, next((trace.file for trace in tests or examples), None))
    random = np.random.default_rng(seed)
    splits = [(examples, tests, runs)] if tests else _folds(examples, runs, joined, random)
    trials = []
    for known, unseen, count in splits:
        finder = PhaseFinder(known, shortest=shortest, seed=seed)
        for _ in range(count):
            trials.append(_trial(finder, [unseen[at] for at in random.choice(len(unseen), joined, False)]))
    changes = [(series, wild_changes(series)) for series in map(finder.frames, examples)]
    complexities = {spread: [complexity(*pair, spread) for pair in changes] for spread in SPREADS}
    held_out = "separate test traces" if tests else "examples held out in turn"
    return Experiment(trials, complexities, held_out, finder.interleaved)


def _folds(
    examples: Sequence[Trace], runs: int, joined: int, random: np.random.Generator
) -> Iterator[tuple[Sequence[Trace], Sequence[Trace], int]]:
    """The paper grows a forest for each run. Here one serves many runs, and has seen none of their traces."""
    count = min(_FOLDS, len(examples) // joined, runs)
    for fold, unseen in enumerate(np.array_split(random.permutation(len(examples)), count)):
        known = np.setdiff1d(np.arange(len(examples)), unseen)
        yield [examples[at] for at in known], [examples[at] for at in unseen], len(range(fold, runs, count))


def _trial(finder: PhaseFinder, parts: list[Trace]) -> Trial:
    parts = [replace(part, values=finder.channels_of(part), channels=()) for part in parts]
    trace = Trace(np.concatenate([part.values for part in parts]))
    nodes = finder.nodes(trace)
    consecutive = finder.partition(trace, nodes, replace(finder.settings, reach=1))
    return Trial(parts, nodes[1:-1], finder.partition(trace, nodes), consecutive)


def _types(phases: list[TracePhase]) -> NDArray[np.str_]:
    return np.repeat([phase.type for phase in phases], [phase.stop - phase.start for phase in phases])
