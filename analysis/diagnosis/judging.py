"""The cause of each stretch: by rule where it sent too little for statistics, by the model otherwise."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ...collectors.features import Timeline
from ...collectors.features.terms import Columns
from ...collectors.records import UNPLACED, Array
from ...core import Cause
from ..models import Model, feature_matrix
from ..uncertainty.credal import ODDS, plausible, undominated
from .model import ReadsPackets, unfamiliar

CAUSES = tuple(Cause)
CODES = {cause: code for code, cause in enumerate(CAUSES)}

LEAST_SEGMENTS, LEAST_ROUNDS = 40, 5
LEAST_CONFIDENCE = 0.4
LEAST_CONFIDENCE_MIDWAY = 0.5
"""Without the start of a connection, its lowest RTT may hide a queue and its window scale is a guess."""
_MOST_MISSED = 0.2
_SHORTEST_WAIT = 0.2
_LIMITS = sum(1 << CODES[cause] for cause in CAUSES if cause not in (Cause.SHORT, Cause.UNKNOWN))


class Basis(IntEnum):
    """What a verdict rests on, or why there is none."""

    MODEL = 0
    WAITING = 1  # most of the time went to one kind of waiting
    FEW_PACKETS = 2
    SLOW_START = 3
    ONE_SIDED = 4
    UNPLACED = 5
    MISSED_PACKETS = 6
    UNFAMILIAR = 7
    UNDECIDED = 8


class Judgement(NamedTuple):
    causes: Array
    """Places in CAUSES."""
    plausible: Array
    """A bit for each place in CAUSES."""
    confidence: Array
    bases: Array


def by_rule(timeline: Timeline, starts: Array, sums: Columns) -> tuple[Array, Array]:
    """The cause and the basis of each stretch. Where the basis is MODEL, the cause is still open."""
    owners = timeline.flow_of_slice[starts]
    flows, seconds, segments = timeline.flows, sums["seconds"], sums["segments"]
    rtt = np.nan_to_num(flows["min_rtt"])[owners]
    payload = flows["payload_bytes"][owners]
    tiny_flow = payload < LEAST_SEGMENTS * flows["mss"][owners]
    thin = (segments < LEAST_SEGMENTS) | (seconds < LEAST_ROUNDS * rtt) | (sums["rounds"] < 2)
    lasting = seconds > np.maximum(3 * rtt, _SHORTEST_WAIT)
    between_transfers = ~tiny_flow & (segments < LEAST_SEGMENTS)
    quiet = np.maximum(sums["idle"], sums["starved"] * between_transfers)
    # Slow start doubles each round, so its last round carries a good part of all that was sent.
    still_doubling = (
        (payload < 4 * timeline.paths.best_rate[owners] * rtt)
        & (seconds < 15 * rtt)
        & (sums["events"] < 0.5)
        & (sums["tight"] + sums["idle"] < 0.4 * seconds)
        & (sums["queued"] < 0.3 * seconds)
    )
    # On loopback a segment can be larger than a window that is wide open.
    shrunk = sums["window_s"] <= timeline.paths.top_window[owners] * seconds / 2
    one_sided = (flows["ack_packets"] == 0)[owners]
    rules = [
        (one_sided & tiny_flow, Cause.SHORT, Basis.FEW_PACKETS),
        (one_sided, Cause.UNKNOWN, Basis.ONE_SIDED),
        (lasting & shrunk & (sums["closed"] > seconds / 2), Cause.RW, Basis.WAITING),
        (lasting & thin & (sums["stalled"] > seconds / 2), Cause.CW, Basis.WAITING),
        ((lasting | between_transfers) & thin & (quiet > seconds / 2), Cause.APP, Basis.WAITING),
        (lasting & (sums["idle"] > 0.75 * seconds), Cause.APP, Basis.WAITING),
        ((flows["capture_point"] == UNPLACED)[owners] & ~tiny_flow, Cause.UNKNOWN, Basis.UNPLACED),
        (thin, Cause.SHORT, Basis.FEW_PACKETS),
        (still_doubling, Cause.SHORT, Basis.SLOW_START),
        (flows["missed_bytes"][owners] > _MOST_MISSED * payload, Cause.UNKNOWN, Basis.MISSED_PACKETS),
        (np.ones(len(starts), bool), Cause.UNKNOWN, Basis.MODEL),
    ]
    first = np.argmax([holds for holds, _, _ in rules], axis=0)
    causes, bases = np.array([(CODES[cause], basis) for _, cause, basis in rules]).T
    return causes[first], bases[first]


def _by_features(model: Model, columns: Columns) -> tuple[Array, Array, Array]:
    matrix = feature_matrix(model, columns)
    return model.predict_proba(matrix), plausible(model, matrix), unfamiliar(model, matrix)


def _by_packets(
    model: ReadsPackets, timeline: Timeline, starts: Array, stops: Array, packets: Array
) -> tuple[Array, Array, Array]:
    owners, parts = timeline.flow_of_slice[starts], []
    for owner in np.unique(owners):
        flow, own = timeline.flows[owner], owners == owner
        times = timeline.starts[starts[own]], timeline.ends[stops[own] - 1]
        parts.append(
            model.predict_stretches(packets[flow["packets_begin"] : flow["packets_stop"]], flow, *times)
        )
    shares = np.concatenate(parts)
    return shares, undominated(shares, 0, ODDS), np.zeros(len(shares), bool)


def _decide(model: Model, shares: Array, possible: Array, strange: Array, handshakes: Array) -> Judgement:
    codes = np.array([CODES[Cause(name)] for name in model.classes])
    confidence = shares.max(axis=1)
    undecided = confidence < np.where(handshakes, LEAST_CONFIDENCE, LEAST_CONFIDENCE_MIDWAY)
    bases = np.select([strange, undecided], [Basis.UNFAMILIAR, Basis.UNDECIDED], Basis.MODEL)
    return Judgement(
        np.where(bases == Basis.MODEL, codes[shares.argmax(axis=1)], CODES[Cause.UNKNOWN]),
        np.where(strange, _LIMITS, possible @ (1 << codes)),
        np.where(strange, np.nan, confidence),
        bases,
    )


def judge(
    timeline: Timeline, starts: Array, stops: Array, sums: Columns, model: Model, packets: Array | None = None
) -> Judgement:
    """`sums` are the timeline's own for these stretches."""
    causes, bases = by_rule(timeline, starts, sums)
    possible = np.where(causes == CODES[Cause.UNKNOWN], _LIMITS, 1 << causes)
    judgement = Judgement(causes, possible, np.full(len(starts), np.nan), bases)
    if len(open_ := np.flatnonzero(bases == Basis.MODEL)):
        starts, stops = starts[open_], stops[open_]
        if packets is not None and isinstance(model, ReadsPackets):
            votes = _by_packets(model, timeline, starts, stops, packets)
        else:
            votes = _by_features(model, timeline.columns(starts, stops))
        answers = _decide(model, *votes, timeline.flows["handshake"][timeline.flow_of_slice[starts]])
        for column, answer in zip(judgement, answers, strict=True):
            column[open_] = answer
    return judgement
