"""Running totals over the slices of some flows, from which any stretch gets its features in constant time."""

from functools import cache

import numpy as np

from ...core import SCORES
from ..records import (
    FLOW,
    NEW_BYTES,
    RESENT_BYTES,
    RTT_SAMPLES,
    RTT_SUM,
    SECONDS,
    SEGMENTS,
    SLICE,
    SUMS,
    WINDOW_FULL_SECONDS,
    WINDOW_SECONDS,
    Array,
)
from ..scores import five_scores
from .formulae import features_of
from .tallies import ADDITIVE, RUNNING
from .terms import Columns, path_terms, paths_of


class Timeline:
    """The slices of one flow after another. A stretch is slices `start` to `stop` - 1, all of one flow.

    `counts` says how many of the `slices` each of the `flows` has, at least one, and `tallies` has a row for
    each slice. `other_bytes` is what other flows sent during each slice. A flow that is still open may give
    only its latest slices. `ends` are the times of the flows' last data, since a connection may linger.
    """

    def __init__(
        self,
        flows: Array,
        counts: Array,
        slices: Array,
        tallies: Array,
        other_bytes: Array | float = 0.0,
        ends: Array | None = None,
    ) -> None:
        self.flows = flows
        self.offsets = np.concatenate(([0], np.cumsum(counts)))
        self.flow_of_slice = np.repeat(np.arange(len(flows)), counts)
        limit = np.inf if ends is None else ends[self.flow_of_slice]
        self.starts, self.ends = np.minimum(slices["start"], limit), np.minimum(slices["end"], limit)

        self._latest = dict(
            zip(RUNNING, tallies[self.offsets[1:] - 1, len(ADDITIVE) :].T.astype(float), strict=True)
        )
        self.paths = paths_of(flows, self._latest)
        sums = slices["sums"].T.copy()
        tally = dict(zip(ADDITIVE, tallies[:, : len(ADDITIVE)].T.astype(float, order="C"), strict=True))
        with np.errstate(all="ignore"):
            _forget_lingering(sums, tally, slices["end"] - slices["start"] - (self.ends - self.starts))
            tally |= path_terms(tally, self.paths.at(self.flow_of_slice))
        tally |= {
            "segments": sums[SEGMENTS],
            "new_bytes": sums[NEW_BYTES],
            "resent_bytes": sums[RESENT_BYTES],
        }
        tally |= {"rtt_samples": sums[RTT_SAMPLES], "rtt_sum": sums[RTT_SUM]}
        tally["other_bytes"] = np.broadcast_to(other_bytes, len(slices))
        self._names = tuple(tally)
        self._totals = np.zeros((SUMS + len(tally), len(slices) + 1))
        for values, totals in zip((*sums, *tally.values()), self._totals, strict=True):
            np.add.accumulate(values, out=totals[1:])

    def __len__(self) -> int:
        return len(self.starts)

    def sums(self, starts: Array, stops: Array) -> Columns:
        """The tallies and terms of each stretch, by name."""
        return dict(zip(self._names, self._totals[SUMS:, stops] - self._totals[SUMS:, starts], strict=True))

    def scores(self, starts: Array, stops: Array) -> Array:
        """The five scores of each stretch."""
        sums = self._totals[:SUMS, stops] - self._totals[:SUMS, starts]
        with np.errstate(all="ignore"):
            return five_scores(sums.T, self.flows.take(self.flow_of_slice[starts]))

    def columns(self, starts: Array, stops: Array) -> Columns:
        """The five scores and the features of each stretch, under the names of a dataset's columns."""
        owners = self.flow_of_slice[starts]
        flows = self.flows.take(owners)
        latest = {name: values[owners] for name, values in self._latest.items()}
        with np.errstate(all="ignore"):
            features = features_of(self.sums(starts, stops) | latest, self.paths.at(owners), flows)
        matrix = np.array([*self.scores(starts, stops).T, *features.values()], dtype=float)
        matrix[np.isinf(matrix)] = np.nan
        return dict(zip((*SCORES, *features), matrix, strict=True))


def _forget_lingering(sums: Array, tally: Columns, lingering: Array) -> None:
    """Take out the time for which a connection stayed open after its last data."""
    at = np.flatnonzero(lingering > 0)
    seconds = lingering[at]
    kept = np.clip(1 - seconds / tally["seconds"][at], 0, 1)
    for name in ("window_s", "closed", "tight", "window_use_s", "flight_s", "recovering"):
        tally[name][at] *= np.nan_to_num(kept)
    for column in (tally["seconds"], tally["idle"], tally["starved"], sums[SECONDS], sums[WINDOW_SECONDS]):
        column[at] = np.maximum(column[at] - seconds, 0)
    sums[WINDOW_FULL_SECONDS, at] = np.minimum(sums[WINDOW_FULL_SECONDS, at], sums[WINDOW_SECONDS, at])


@cache
def column_names() -> tuple[str, ...]:
    """The scores and features that every stretch gets."""
    tallies = np.zeros((1, len(ADDITIVE) + len(RUNNING)))
    with np.errstate(all="ignore"):
        blank = Timeline(np.zeros(1, FLOW), np.array([1]), np.zeros(1, SLICE), tallies)
    return tuple(blank.columns(np.array([0]), np.array([1])))
