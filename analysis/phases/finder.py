"""Phases of numeric traces, given labelled examples of each type."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core import Cause, InputError
from ..models import TreeEnsemble
from .changes import Floats, Indices, filled
from .features import FEATURES, LEVELS, trace_features
from .forest import Jury
from .split import UNKNOWN, Judge, Settings, best_partition, nodes_of
from .traces import Sources, Trace, read_traces

MAX_TYPES = 500
_FEWEST_SAMPLES = 4
_MOST_INTERLEAVED = 12
_TREES = 200


class TracePhase(NamedTuple):
    """Samples `start` to `stop` - 1, counted from 0. `certainty` is the type's share of the votes."""

    start: int
    stop: int
    type: str
    certainty: float


def interleaving(examples: Sequence[Trace]) -> int:
    """How many signals take turns in the examples' one channel, as some meters write them; usually 1."""
    if any(np.size(trace.values) > len(trace) or len(trace) < 16 * _MOST_INTERLEAVED for trace in examples):
        return 1
    heads = [filled(trace.values[:2000])[:, 0] for trace in examples]
    neighbours = np.array([np.abs(np.diff(values)).mean() for values in heads])
    for period in range(2, _MOST_INTERLEAVED + 1):
        apart = np.array([np.abs(values[period:] - values[:-period]).mean() for values in heads])
        if (apart < 0.25 * neighbours).mean() >= 0.9:
            return period
    return 1


class PhaseFinder:
    """Learns the types of `examples`, and then cuts any trace of the same channels into phases.

    `shortest` is the shortest phase in samples; it defaults to a tenth of the median example, at most 32.
    """

    def __init__(self, examples: Sources, *, shortest: int | None = None, seed: int = 0) -> None:
        examples = read_traces(examples, labelled=True)
        labels = [str(trace.label) for trace in examples]
        if not 2 <= len(set(labels)) <= MAX_TYPES:
            cause = f"the examples must show from 2 to {MAX_TYPES} types, not {len(set(labels))}"
            raise InputError(cause, examples[0].file if examples else None)
        self._first = examples[0]
        self.interleaved = interleaving(examples)
        frames = [self.frames(trace) for trace in examples]
        lengths = [len(series) for series in frames]
        usual = int(np.median(lengths))
        shortest = max((shortest or min(usual * self.interleaved // 10, 32)) // self.interleaved, 2)
        self.settings = Settings(
            shortest=shortest,
            window=max(min(max(5 * usual, 500), 5000), 40 * shortest),
            longest=1.5 * max(lengths),
            phase_cost=0.05 * min(usual, 50 * shortest),
            least_certainty=min(0.5, 1.5 / len(set(labels))),
        )
        self._learn(frames, labels, np.random.default_rng(seed))

    @property
    def types(self) -> tuple[str, ...]:
        return self._jury.forest.classes

    def find(self, trace: Trace) -> list[TracePhase]:
        return self.partition(trace, self.nodes(trace))

    def nodes(self, trace: Trace) -> Indices:
        """The trace's two ends, and the change points between them."""
        series = self.frames(trace)
        # The size of the steps is a further signal, as types may differ in their noise alone.
        steps = np.abs(np.diff(series, axis=0, prepend=series[:1]))
        nodes = nodes_of(np.hstack([series, steps]), self.settings) * self.interleaved
        nodes[-1] = len(trace)
        return nodes

    def partition(self, trace: Trace, nodes: Indices, settings: Settings | None = None) -> list[TracePhase]:
        """The best phases that begin and end at `nodes`."""
        judge = self._judge(self.frames(trace))
        phases = best_partition(nodes // self.interleaved, judge, settings or self.settings)
        bounds = [*(phase.start * self.interleaved for phase in phases), len(trace)]
        names = dict(enumerate(self.types)) | {UNKNOWN: Cause.UNKNOWN.value}
        return [
            TracePhase(start, stop, names[phase.kind], phase.certainty)
            for start, stop, phase in zip(bounds, bounds[1:], phases, strict=False)
        ]

    def frames(self, trace: Trace) -> Floats:
        """The trace with no missing value, and with one column for each of the examples' signals."""
        if len(trace) < _FEWEST_SAMPLES * self.interleaved:
            raise trace.error(f"is too short: it needs {_FEWEST_SAMPLES * self.interleaved} samples")
        values = self.channels_of(trace)
        if self.interleaved > 1:
            values = values[: len(values) - len(values) % self.interleaved].reshape(-1, self.interleaved)
        return filled(values)

    def channels_of(self, trace: Trace) -> Floats:
        """The trace's values in the order of the examples' columns."""
        values, wanted = np.reshape(trace.values, (len(trace), -1)), self._first.channels
        if wanted and set(wanted) <= set(trace.channels):
            return values[:, [trace.channels.index(name) for name in wanted]]
        count = np.size(self._first.values) // len(self._first)
        if count > 1 and wanted and trace.channels:
            absent = next(name for name in wanted if name not in trace.channels)
            raise trace.error(f"lacks the column '{absent}', which the examples have")
        if values.shape[1] != count:
            raise trace.error(f"has {values.shape[1]} numeric columns, and the examples have {count}")
        return values

    def _features(self, series: Floats, starts: Indices, stops: Indices) -> Floats:
        features = trace_features(series, starts, stops)
        if self.interleaved > 1:
            # A trace may start on any signal's turn, so the one that stays highest is put first.
            first = features[:, :, FEATURES.index("quantile_10")].argmax(axis=1)
            order = (first[:, None] + np.arange(self.interleaved)) % self.interleaved
            features = np.take_along_axis(features, order[:, :, None], axis=1)
        return features

    def _learn(self, frames: list[Floats], labels: list[str], random: np.random.Generator) -> None:
        from sklearn.ensemble import RandomForestClassifier

        blocks, of_type = [], Counter(labels)
        for series, label in zip(frames, labels, strict=True):
            # Candidates are seldom whole examples, so the forest also sees random parts of each.
            crops = max(2, 100 // of_type[label])
            least = min(len(series), 2 * self.settings.shortest)
            lengths = np.round(least * (len(series) / least) ** np.sqrt(random.random(crops))).astype(
                np.int64
            )
            lengths[0] = len(series)
            starts = random.integers(0, len(series) - lengths + 1)
            blocks.append(self._features(series, starts, starts + lengths))
        features, types = np.concatenate(blocks), np.repeat(labels, [len(block) for block in blocks])
        forest = RandomForestClassifier(_TREES, random_state=int(random.integers(2**31)))
        forest.fit(features.reshape(len(features), -1), types)
        names = [f"{name}_{channel}" for channel in range(features.shape[1]) for name in FEATURES]
        self._jury = Jury(TreeEnsemble.from_sklearn(forest, names))

        levels = features[:, :, : len(LEVELS)]
        low = np.array([levels[types == name].min(axis=0) for name in self.types])
        high = np.array([levels[types == name].max(axis=0) for name in self.types])
        margin = np.maximum(high - low, 0.05 * np.ptp(levels, axis=0))
        self._low, self._high = low - margin, high + margin

    def _judge(self, series: Floats) -> Judge:
        def judge(starts: Indices, stops: Indices) -> tuple[Floats, Floats]:
            features = self._features(series, starts, stops)
            votes, proximity = self._jury(features.reshape(len(features), -1))
            # A forest is as sure far beyond its examples as among them, so their range has a say too.
            levels, winners = features[:, :, : len(LEVELS)], votes.argmax(axis=1)
            outside = (levels < self._low[winners]) | (levels > self._high[winners])
            votes[outside.sum(axis=2).max(axis=1) > 2] = 0
            return votes, proximity

        return judge
