"""The stretches in which a flow is judged: its long bulk periods, and the runs of periods between them.

A small send buffer or a steady writer ends every round trip with a short segment, so Isolate cuts such a flow
into hundreds of periods. None of them shows the cause; their pattern does.
"""

from typing import NamedTuple

import numpy as np

from ..records import BULK, KINDS, Array

_ROUNDS_ALONE, _SECONDS_ALONE = 5, 0.5
_ROUNDS_OF_AN_EDGE = 3
_USUAL_RTT = 0.1


class Stretches(NamedTuple):
    """Each covers slices `start` to `stop` - 1 of a timeline. Its kind is the one that held longest."""

    starts: Array
    stops: Array
    kinds: Array


def periods_as_stretches(flows: Array, offsets: Array, periods: Array) -> Stretches:
    """`periods` are those of `flows`, whose slices begin at `offsets`."""
    first = np.repeat(offsets[:-1], flows["periods_stop"] - flows["periods_begin"])
    return Stretches(first + periods["first_slice"], first + periods["stop_slice"], periods["kind"])


def join_brief_periods(flows: Array, offsets: Array, periods: Array) -> Stretches:
    starts, stops, kinds = periods_as_stretches(flows, offsets, periods)
    rtts = np.where(flows["min_rtt"] > 0, flows["min_rtt"], _USUAL_RTT)
    rtt = np.repeat(rtts, flows["periods_stop"] - flows["periods_begin"])
    seconds = periods["end"] - periods["start"]
    alone = (kinds == BULK) & (seconds >= np.maximum(_ROUNDS_ALONE * rtt, _SECONDS_ALONE))
    opens_flow = np.diff(periods["flow"], prepend=-1) != 0
    heads = np.flatnonzero(opens_flow | alone | np.roll(alone, 1))

    # A request's header or a last few bytes belong to the transfer beside them.
    rounds = np.add.reduceat(seconds, heads) / rtt[heads]
    slight, opens = rounds < _ROUNDS_OF_AN_EDGE, opens_flow[heads]
    closes = np.append(opens[1:], True)
    # Between two long periods, less than a round trip is no pause but the wait for an ACK.
    hiccup = (rounds < 1) & ~opens & ~closes
    heads = heads[opens | ~((slight & closes) | hiccup | np.roll((slight & opens) | hiccup, 1))]

    held = np.add.reduceat((seconds + 1e-9)[:, None] * (kinds[:, None] == np.arange(len(KINDS))), heads)
    return Stretches(starts[heads], np.maximum.reduceat(stops, heads), held.argmax(axis=1))
