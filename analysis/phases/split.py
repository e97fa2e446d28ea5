"""The method's four steps, for any series and any judge of its stretches."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from .changes import Floats, Indices, complexity, filled, in_windows, wild_changes
from .graph import candidates, longest_path

UNKNOWN = -1

# Given the starts and stops of stretches: each kind's share of the votes, (stretches, kinds), and the
# proximity to the examples of the winning kind. A stretch that is unlike all examples gets no votes.
Judge = Callable[[Indices, Indices], tuple[Floats, Floats]]

_JUDGED_AT_ONCE = 4096


class Phase(NamedTuple):
    """Samples `start` to `stop` - 1. `kind` is a column of the judge's votes, or UNKNOWN."""

    start: int
    stop: int
    kind: int
    certainty: float


@dataclass(frozen=True)
class Settings:
    """Lengths are in samples."""

    shortest: int
    """The shortest phase."""
    window: int
    """A longer series is searched for changes in pieces of this size, which keeps the time linear."""
    longest: float = np.inf
    """The longest candidate. A phase may be longer, as neighbours of one kind are joined."""
    kept: tuple[int, int] = (8, 40)
    """The fewest and the most change points that a window keeps. Its complexity decides in between."""
    reach: int = 41
    """How many change points ahead a candidate may end."""
    phase_cost: float = 0.0
    """What a further phase must add to the path's weight."""
    say_of_pieces: float = 0.5
    """From 0, the paper's weight, to 1: a candidate weighs no more than its pieces vote for its kind."""
    least_certainty: float = 0.0
    """A phase with a smaller share of the votes is unknown."""


def split(series: Floats, judge: Judge, settings: Settings) -> list[Phase]:
    """The phases of `series`, (samples, channels). They cover it without gap or overlap."""
    return best_partition(nodes_of(series, settings), judge, settings)


def nodes_of(series: Floats, settings: Settings) -> Indices:
    """The two ends of `series`, and between them a superset of the places where its phases change."""

    def strongest(piece: Floats) -> Indices:
        changes = wild_changes(piece, settings.shortest)
        # The measure counts the marked changes. Twice as many leave room for the faint ones.
        marked = len(piece) ** complexity(piece, changes)
        return changes.positions[: np.clip(round(2 * marked), *settings.kept)]

    return in_windows(filled(series), settings.window, settings.shortest, strongest)


def best_partition(nodes: Indices, judge: Judge, settings: Settings) -> list[Phase]:
    """Judge the candidates between `nodes`, and follow the longest path through them."""
    return best_partitions([nodes], judge, settings)[0]


def best_partitions(
    graphs: Sequence[Indices], judge: Judge, settings: Settings, clock: Floats | None = None
) -> list[list[Phase]]:
    """The same for several lists of nodes, with one judge for all.

    Where samples differ in length, `clock` has the time at which each begins, and lengths are in its unit.
    """
    times = [nodes if clock is None else clock[nodes] for nodes in graphs]
    edges = [candidates(own, settings.reach, settings.longest) for own in times]
    bounds = np.hstack([nodes[np.array(own)] for nodes, own in zip(graphs, edges, strict=True)])
    cuts = np.cumsum([len(tails) for tails, _ in edges])[:-1]
    votes, proximity = (np.split(answer, cuts) for answer in in_batches(judge, *bounds))
    return [_heaviest(*graph, settings) for graph in zip(graphs, times, edges, votes, proximity, strict=True)]


def _heaviest(
    nodes: Indices,
    times: Indices | Floats,
    edges: tuple[Indices, Indices],
    votes: Floats,
    proximity: Floats,
    settings: Settings,
) -> list[Phase]:
    tails, heads = edges
    starts, stops, lengths = nodes[tails], nodes[heads], times[heads] - times[tails]
    kinds, certainty = votes.argmax(axis=1), votes.max(axis=1)
    # A forest that has seen no mixtures may be sure of one, so the pieces of a candidate vote too.
    pieces = votes[heads == tails + 1] * np.diff(times)[:, None]
    so_far = np.vstack([np.zeros(votes.shape[1]), np.cumsum(pieces, axis=0)])
    agreement = (so_far[heads, kinds] - so_far[tails, kinds]) / lengths
    confidence = 0.5 * (certainty + proximity)
    confidence += settings.say_of_pieces * (np.minimum(agreement, confidence) - confidence)
    unknown = certainty <= settings.least_certainty
    # The plainer it is that no kind fits a candidate and its pieces, the less a neighbour can swallow it.
    doubt = np.maximum(1 - certainty / max(settings.least_certainty, 1e-9), 0)
    doubted = np.cumsum([0, *(doubt[heads == tails + 1] * np.diff(times))])
    doubt = np.minimum(doubt, (doubted[heads] - doubted[tails]) / lengths)
    kinds[unknown], confidence[unknown] = UNKNOWN, np.maximum(doubt, settings.least_certainty)[unknown]
    path = longest_path(tails, heads, confidence * lengths - settings.phase_cost)
    return joined(Phase(int(starts[at]), int(stops[at]), int(kinds[at]), float(certainty[at])) for at in path)


def in_batches(judge: Judge, starts: Indices, stops: Indices) -> tuple[Floats, Floats]:
    """The judge's answer for any number of stretches, with few of their features in memory at once."""
    batches = [
        judge(starts[first : first + _JUDGED_AT_ONCE], stops[first : first + _JUDGED_AT_ONCE])
        for first in range(0, len(starts), _JUDGED_AT_ONCE)
    ]
    votes, proximity = (np.concatenate(part) for part in zip(*batches, strict=True))
    return votes, proximity


def joined(phases: Iterable[Phase]) -> list[Phase]:
    """`phases` with neighbours of one kind made into one."""
    merged = []
    for kind, group in groupby(phases, key=lambda phase: phase.kind):
        parts = list(group)
        start, stop = parts[0].start, parts[-1].stop
        certainty = sum(part.certainty * (part.stop - part.start) for part in parts) / (stop - start)
        merged.append(Phase(start, stop, kind, certainty))
    return merged
