"""Phases of TCP flows: where the cause changes inside a stretch that has no pause."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...collectors.features import Stretches, Timeline
from ...collectors.features.measuring import spans
from ...core import Cause
from ..diagnosis.judging import CAUSES, CODES, LEAST_CONFIDENCE, Basis, by_rule, judge
from ..diagnosis.model import ReadsPackets, unfamiliar
from ..models import Model, TreeEnsemble, feature_matrix
from .changes import Floats, Indices
from .forest import Jury
from .signals import beats, signals
from .split import UNKNOWN, Judge, Settings, best_partitions, in_batches, nodes_of

# Lengths are in beats.
SHORTEST = 1.2
_START_UP = 2.5  # slow start and the recovery from it pass for many causes, so a first phase needs longer
_WINDOW = 2.0  # of the test for no change
_NEAR = 3.0  # how far from a change of the windows' verdict a change point may lie
_BIN = 0.2

_SEARCH = Settings(shortest=3, window=100, kept=(10, 20))  # in bins
_PATH = replace(
    _SEARCH, longest=20, reach=12, phase_cost=0.6, say_of_pieces=0.7, least_certainty=LEAST_CONFIDENCE
)
_NO_VERDICT = (Basis.ONE_SIDED, Basis.UNPLACED, Basis.MISSED_PACKETS)


def split_phases(timeline: Timeline, stretches: Stretches, model: Model) -> Stretches:
    """`stretches`, each cut where its cause changes. Phases keep their stretch's kind."""
    if isinstance(model, ReadsPackets):
        return stretches
    clock = beats(timeline)
    starts, stops, _ = stretches
    long = np.flatnonzero(clock[stops] - clock[starts] >= 2 * SHORTEST)
    if not len(long):
        return stretches
    doubts = _doubts(clock, starts[long], stops[long], _judge(timeline, model, with_proximity=False))
    graphs = [_nodes(timeline, clock, starts[long[at]], stops[long[at]], own) for at, own in doubts.items()]
    if not graphs:
        return stretches
    partitions = best_partitions(graphs, _judge(timeline, model, with_proximity=True), _PATH, clock)
    cuts = np.array([phase.start for phases in partitions for phase in phases[1:]], np.int64)
    return _cut(stretches, _confirmed(timeline, stretches, cuts, model, clock))


def _cut(stretches: Stretches, cuts: Indices) -> Stretches:
    starts, stops = (np.sort(np.append(bounds, cuts)) for bounds in stretches[:2])
    return Stretches(starts, stops, stretches.kinds[np.searchsorted(stretches.starts, starts, "right") - 1])


@lru_cache(maxsize=2)
def _jury(forest: TreeEnsemble) -> Jury:
    return Jury(forest)


def _judge(timeline: Timeline, model: Model, with_proximity: bool) -> Judge:
    """The votes are for CAUSES. Only a forest has a proximity; elsewhere certainty stands in for it."""
    codes = [CODES[Cause(name)] for name in model.classes]

    def votes_of(starts: Indices, stops: Indices) -> tuple[Floats, Floats]:
        matrix = feature_matrix(model, timeline.columns(starts, stops))
        votes = np.zeros((len(starts), len(CAUSES)))
        votes[:, codes] = model.predict_proba(matrix)
        proximity = votes.max(axis=1)
        if with_proximity and isinstance(model, TreeEnsemble):
            proximity = _jury(model)(matrix)[1]
        causes, bases = by_rule(timeline, starts, timeline.sums(starts, stops))
        votes[unfamiliar(model, matrix) | np.isin(bases, _NO_VERDICT)] = 0
        waiting = bases == Basis.WAITING
        votes[waiting], proximity[waiting] = np.eye(len(CAUSES))[causes[waiting]], 1
        return votes, proximity

    return votes_of


def _parts(clock: Floats, starts: Indices, stops: Indices, length: float) -> tuple[Indices, Indices, Indices]:
    """Each stretch in at least two even parts of about this length: their stretches, starts and stops."""
    owners, slices = np.repeat(np.arange(len(starts)), stops - starts), spans(starts, stops)
    lengths = clock[stops] - clock[starts]
    per_beat = np.maximum(np.round(lengths / length), 2) / lengths
    part = np.floor((clock[slices] - clock[starts][owners]) * per_beat[owners] * (1 - 1e-9))
    heads = np.flatnonzero(np.diff(part, prepend=-1) != 0)
    heads = np.union1d(heads, np.cumsum(stops - starts) - (stops - starts))
    return owners[heads], slices[heads], np.maximum.reduceat(slices, heads) + 1


def _doubts(clock: Floats, starts: Indices, stops: Indices, votes_of: Judge) -> dict[int, Floats]:
    """The cheap test for no change. For each stretch that fails it, when its windows change their verdict."""
    owners, firsts, lasts = _parts(clock, starts, stops, _WINDOW)
    votes, _ = in_batches(votes_of, firsts, lasts)
    verdicts = np.where(votes.max(axis=1) > LEAST_CONFIDENCE, votes.argmax(axis=1), UNKNOWN)
    differs = np.flatnonzero((np.diff(verdicts) != 0) & (np.diff(owners) == 0)) + 1
    doubted, heads = np.unique(owners[differs], return_index=True)
    return dict(zip(doubted.tolist(), np.split(clock[firsts[differs]], heads[1:]), strict=False))


def _nodes(timeline: Timeline, clock: Floats, start: int, stop: int, doubts: Floats) -> Indices:
    _, firsts, lasts = _parts(clock, np.array([start]), np.array([stop]), _BIN)
    found = firsts[nodes_of(signals(timeline.sums(firsts, lasts)), _SEARCH)[1:-1]]
    # Where the windows on both sides agree, a change of level is one tooth of a saw, or the like.
    nearby = np.searchsorted(doubts, clock[found] + _NEAR) > np.searchsorted(doubts, clock[found] - _NEAR)
    found = np.union1d(found[nearby], np.searchsorted(clock, doubts))
    found = found[(clock[found] > clock[start] + 1e-6) & (clock[found] < clock[stop] - 1e-6)]
    return np.array([start, *found, stop])


def _confirmed(
    timeline: Timeline, stretches: Stretches, cuts: Indices, model: Model, clock: Floats
) -> Indices:
    """Those of `cuts` that have different verdicts on their two sides."""
    while len(cuts):
        starts, stops, _ = _cut(stretches, cuts)
        after = np.searchsorted(starts, cuts)
        sides = np.union1d(after - 1, after)
        causes = np.full(len(starts), UNKNOWN)
        causes[sides] = judge(
            timeline, starts[sides], stops[sides], timeline.sums(starts[sides], stops[sides]), model
        ).causes
        least = np.where(np.isin(starts, timeline.offsets), _START_UP, SHORTEST)
        slight = (causes == CODES[Cause.SHORT]) | (clock[stops] - clock[starts] < least)
        is_cut = np.isin(starts, cuts)
        needless = (causes[after] == causes[after - 1]) | slight[after] | (slight & ~is_cut)[after - 1]
        if not needless.any():
            break
        cuts = cuts[~needless]
    return cuts
