"""The rules that turn a connection's counters into intervals, each with a cause or none."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..core import Cause
from .evidence import Evidence, Indices
from .runs import Interval

FULL, ROOM = 0.85, 0.78
"""A link's utilisation; between the two, nobody can say whether it is the limit."""
ALONE, SHARING = 0.82, 0.75
"""The flow's share of a full link."""
WINDOW_SECONDS, WINDOW_RTTS = 2.0, 8
"""Counters are averaged over the longer of the two, so that one tooth of the saw does not decide."""

START_UP = "slow start"
_Verdict = tuple[Cause | None, str]


def truth(evidence: Evidence, changes: Sequence[float]) -> list[Interval]:
    """`changes` are the times at which flows began or ended or the timeline acted; no average spans one."""
    time = evidence.time
    if len(time) < 2:
        return []
    if _is_short(evidence):
        return [
            Interval(
                float(time[0] - evidence.base_rtt), float(time[-1]), Cause.SHORT.value, "over in slow start"
            )
        ]
    idle = _idle(evidence)
    resumes = {0, *(np.flatnonzero(idle[:-1] & ~idle[1:]) + 1)}
    edges = {*resumes, len(time) - 1, *(np.flatnonzero(np.diff(idle)) + 1)}
    edges |= {edge for edge in np.searchsorted(time, changes) if 3 < edge < len(time) - 4}
    verdicts: list[_Verdict] = []
    for first, last in pairwise(sorted(edges)):
        steady = _end_of_start_up(evidence, first, last) if first in resumes and not idle[first] else first
        verdicts += [(Cause.CW, START_UP)] * (steady - first)
        verdicts += _judge(evidence, steady, last, bool(idle[first]), time[first])
    starts = [index for index, verdict in enumerate(verdicts) if index == 0 or verdict != verdicts[index - 1]]
    return [
        Interval(float(time[first]), float(time[last]), cause and cause.value, reason)
        for first, last in pairwise([*starts, len(verdicts)])
        for cause, reason in [verdicts[first]]
    ]


def _is_short(evidence: Evidence) -> bool:
    time, whole = evidence.time, (np.array([0]), np.array([len(evidence.time) - 1]))
    return bool(
        time[-1] - time[0] < 15 * evidence.base_rtt + 0.15
        and evidence.kernel["retransmits"][-1] == 0
        and evidence.busiest_link("forward", *whole)[0][0] < 0.5
        and evidence.share_of_time("rwnd_limited", *whole)[0] < 0.4
        and evidence.share_of_time("dry", *whole)[0] < 0.4
    )


def _idle(evidence: Evidence) -> NDArray[np.bool_]:
    """Where the socket keeps running out of data: starved samples, with the brief gaps between them filled."""
    time, idle = evidence.time, np.zeros(len(evidence.time), bool)
    starved = np.flatnonzero(evidence.starved[1:]) + 1  # at the first sample, the writer has not begun
    breaks = np.flatnonzero(np.diff(time[starved]) > max(0.3, 2.5 * evidence.base_rtt)) + 1
    for stretch in np.split(starved, breaks):
        if len(stretch) > 1:
            idle[stretch[0] : stretch[-1] + 1] = True
    if idle.any() and time[np.argmax(idle)] - time[0] < 0.1:
        idle[: np.argmax(idle)] = True
    return idle


def _end_of_start_up(evidence: Evidence, first: int, last: int) -> int:
    """The first loss, or the first round trip that comes near the rate of the stretch's second half."""
    time, sent = evidence.time[first : last + 1], evidence.kernel["bytes_sent"][first : last + 1]
    middle = (len(time) - 1) // 2
    later_rate = (sent[-1] - sent[middle]) / (time[-1] - time[middle])
    round_trip = max(evidence.base_rtt, 0.05)
    rate = (sent - np.interp(time - round_trip, time, sent)) / round_trip
    over = (rate >= 0.8 * later_rate) | evidence.recovering[first : last + 1]
    return first + int(np.argmax(over)) if over.any() else first


def _windows(evidence: Evidence, first: int, last: int) -> tuple[Indices, Indices]:
    """For each sample, a window around it that is moved, not cut, to stay between `first` and `last`."""
    time = evidence.time
    length = min(max(WINDOW_SECONDS, WINDOW_RTTS * evidence.base_rtt), time[last] - time[first])
    opens = np.clip(time[first:last] - length / 2, time[first], max(time[last] - length, time[first]))
    lows = np.clip(np.searchsorted(time, opens + 1e-6, side="right") - 1, first, max(last - 1, first))
    return lows, np.clip(np.searchsorted(time, opens + length - 1e-6), lows + 1, last)


def _judge(evidence: Evidence, first: int, last: int, idle: bool, since: float) -> list[_Verdict]:
    window = _windows(evidence, first, last)
    used, share = evidence.busiest_link("forward", *window)
    used_back, share_back = evidence.busiest_link("reverse", *window)
    waiting, dry, nearly_dry, rwnd_limited, window_full = (
        evidence.share_of_time(name, *window)
        for name in ("waiting", "dry", "nearly_dry", "rwnd_limited", "window_full")
    )
    by_receiver = np.maximum(rwnd_limited, window_full)
    by_send_buffer = (dry >= 0.3) | ((dry >= 0.05) & (nearly_dry >= 0.5))
    full = used >= FULL
    # The first rule that holds decides.
    rules: list[tuple[NDArray[np.bool_], Cause | None, str]] = [
        (full & (share >= ALONE), Cause.UB, "the flow fills the link alone"),
        (np.full(len(used), idle), Cause.APP, "the socket runs out of data"),
        (full & ((by_receiver >= 0.5) | by_send_buffer), None, "both a shared link and a buffer are full"),
        (full & (share <= SHARING), Cause.SB, "other traffic takes part of the full link"),
        (full, None, "the flow is neither alone nor clearly sharing"),
        ((used > ROOM) & (share <= SHARING), None, "the link is nearly full"),
        (by_receiver >= 0.5, Cause.RW, "the receiver's window is full"),
        (by_send_buffer, Cause.SNDBUF, "the writer waits while the socket has nothing unsent"),
        (evidence.policed(since, window[1]), Cause.POLICER, "a policer causes the losses"),
        (used > ROOM, None, "the link is nearly full"),
        ((used_back >= FULL) & (share_back >= ALONE), Cause.UB, "the flow's ACKs fill the way back"),
        (used_back >= FULL, Cause.SB, "other traffic fills the way back"),
        ((waiting >= 0.8) & (by_receiver < 0.3), Cause.CW, "data waits while link and window have room"),
        (np.ones(len(used), bool), None, "no limit holds most of the time"),
    ]
    return [rules[index][1:] for index in np.argmax([holds for holds, _, _ in rules], axis=0)]
