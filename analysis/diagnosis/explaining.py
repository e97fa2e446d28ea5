"""For each cause: the evidence in words, what to change, and the throughput to expect after that.

A sentence appears only if its measurement supports it. Comparisons with NaN are false, which leaves out
whatever the capture could not measure.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ...core import Cause
from ...core.words import count, duration, rate, size
from ..uncertainty.credal import in_words
from .figures import Figures
from .judging import LEAST_ROUNDS, LEAST_SEGMENTS, Basis

_MATHIS = 1.22
_LONGER = "round trips set the time here, so reuse connections; to find the limit, capture a longer transfer"
_UNREAD = 0.1  # of the ACKs
_WHOLE_CONNECTION = "capture at the sender, both directions, from before the connection opens"


class Explanation(NamedTuple):
    evidence: list[str]
    advice: str
    expected: float | None = None
    """In bit/s, once the advice is followed."""
    reason: str | None = None
    """Why no limit is named."""


def _percent(share: float) -> str:
    return f"{min(share, 1):.0%}" if share >= 0.095 else f"{100 * share:.2g}%"


def _path_size(seen: Figures) -> float:
    """The bandwidth-delay product, if the link is measurably faster than the flow."""
    return seen.capacity / 8 * seen.base_rtt if seen.capacity > 1.15 * seen.throughput else math.nan


def _headroom(seen: Figures) -> float | None:
    """The link's rate or, if lower, the rate that the losses would allow by Mathis's law."""
    possible = seen.capacity
    if seen.events >= 5 and seen.base_rtt > 0:
        segment = seen.bytes / seen.segments
        possible = min(
            possible, 8 * segment / seen.base_rtt * _MATHIS * math.sqrt(seen.segments / seen.events)
        )
    return possible if possible > 1.15 * seen.throughput else None


def _link(seen: Figures) -> float | None:
    return seen.capacity if seen.capacity > 1.15 * seen.throughput else None


def _use_of_link(seen: Figures) -> str:
    if not seen.throughput > 0:
        return "no new data was sent"
    if not seen.capacity > 0:
        return f"the flow ran at {rate(seen.throughput)}"
    share = _percent(min(seen.throughput / seen.capacity, 1))
    return f"the flow ran at {rate(seen.throughput)}, {share} of the narrow link's {rate(seen.capacity)}"


def _ceiling(seen: Figures) -> str:
    if not seen.peak_flight > 0:
        return _use_of_link(seen)
    often = f" in {_percent(seen.ceiling)} of the round trips" if seen.ceiling > 0.5 else ""
    return f"outstanding data stopped at {size(seen.peak_flight)}{often}"


def _queue(seen: Figures) -> list[str]:
    if not (seen.queued > 0.3 and seen.mean_rtt > seen.base_rtt):
        return []
    rise = f"from {duration(seen.base_rtt)} to {duration(seen.mean_rtt)}"
    return [f"a queue stood {_percent(seen.queued)} of the time and raised the RTT {rise}"]


def _losses(seen: Figures) -> list[str]:
    evidence = []
    if seen.resent > 0:
        episodes = f", in {count(round(seen.events - seen.marks), 'episode')}" * (
            seen.events - seen.marks > 0.5
        )
        evidence.append(f"{_percent(seen.resent)} of the data was sent again{episodes}")
    if seen.marks > 0.5:
        evidence.append(f"ECN signalled congestion {count(round(seen.marks), 'time')}")
    if seen.timeouts > 0.1:
        evidence.append(f"retransmission timeouts took {_percent(seen.timeouts)} of the time")
    return evidence


def _unshared(seen: Figures) -> Explanation:
    evidence = [_use_of_link(seen), *_queue(seen)]
    advice = "only a faster narrow link, or less data, makes this quicker"
    if seen.beside_sender and seen.queued > 0.3:
        evidence.append("the queue is ahead of the capture point, in or next to the sending host")
        advice = f"look for a shaper on the sending host (tc qdisc show); if there is none, {advice}"
    if seen.window_full > 0.5:
        evidence.append("the receiver's window was full too, but a larger one would only lengthen the queue")
    if seen.mean_rtt > 2 * seen.base_rtt + 0.02:
        advice += "; fq_codel or a shorter queue at that link would cut the delay"
    return Explanation(evidence, advice)


def _shared(seen: Figures) -> Explanation:
    evidence = [_use_of_link(seen), *_queue(seen), *_losses(seen)]
    advice = "find the other traffic on the narrow link and limit or move it, or give this flow priority"
    if seen.others > 0.1 * seen.throughput and 0.7 < (seen.throughput + seen.others) / seen.capacity < 1.2:
        evidence.insert(
            1, f"other flows in this capture sent {rate(seen.others)} meanwhile, which fills that link"
        )
        advice = "limit or postpone the other flows in this capture, or get a faster link"
    return Explanation(evidence, advice, _link(seen))


def _receiver(seen: Figures) -> Explanation:
    reader = "make the receiving application read faster; a larger buffer would not help"
    if seen.window_closed > 0.1:
        closed = f"the receiver's window was closed {_percent(seen.window_closed)} of the time"
        return Explanation([closed], reader, _headroom(seen))
    window, needed = seen.window if seen.window > 0 else seen.peak_flight, _path_size(seen)
    if seen.window_full > 0.3 and window > 0:
        evidence = [f"the receiver's {size(window)} window was full {_percent(seen.window_full)} of the time"]
    else:
        evidence = [_ceiling(seen) + (f", against a window of {size(window)}" if seen.window > 0 else "")]
    # A receiver that caps its window may still begin with the usual 64 kB.
    shrunk, unread = window < 0.6 * seen.largest_window, seen.window_held > _UNREAD
    if shrunk and (unread or seen.largest_window > 70_000):
        evidence.append(f"it had been as wide as {size(seen.largest_window)}, so unread data fills it")
        return Explanation(evidence, reader, _headroom(seen))
    if needed > window:
        evidence.append(f"this path needs {size(needed)}")
    # Linux gives about half of a socket's buffer to its own bookkeeping.
    target = f" to {size(2 * needed)} or more" if needed > window else ""
    advice = f"raise the receive buffer{target} (SO_RCVBUF, or net.ipv4.tcp_rmem)"
    if seen.unscaled and (needed > 65535 or window > 60000):
        evidence.append("the handshake left the window unscaled, which caps it at 65.5 kB")
        advice += " before connecting, with window scaling on at both ends"
    if shrunk or unread or not seen.handshake:
        advice += "; and see that the receiving application keeps up"
    return Explanation(evidence, advice, _headroom(seen))


def _congestion_window(seen: Figures) -> Explanation:
    evidence, room = _losses(seen), _path_size(seen)
    if room > seen.peak_flight:
        evidence.append(f"about {size(seen.peak_flight)} was in flight, on a path that holds {size(room)}")
    if seen.queued < 0.3:
        evidence.append(f"the RTT stayed near {duration(seen.base_rtt)}, so the link had room")
    if seen.timeouts > 0.5:
        advice = "find out why the path stops delivering: heavy loss, an outage, a firewall, or the MTU"
    elif seen.events > 3.5:
        advice = "find the source of the loss (Wi-Fi, a bad cable, a tiny queue), or send with BBR"
    else:
        if seen.growth > 0.1:
            evidence.append(f"the flight grew by only {seen.growth:.1f} segments a round trip")
        advice = "use a congestion control that grows faster, such as BBR, or several connections"
    return Explanation(evidence or [_use_of_link(seen)], advice, _link(seen))


def _application(seen: Figures) -> Explanation:
    evidence = []
    if seen.idle > 0.1:
        evidence.append(f"the sender had nothing outstanding {_percent(seen.idle)} of the time")
    if seen.segments >= LEAST_SEGMENTS:
        if seen.by_timer > 0.5:
            evidence.append(
                f"{_percent(seen.by_timer)} of the data left on the sender's own timing, not on an ACK"
            )
        if seen.short_segments > 5:
            evidence.append(
                f"it ran out of data {count(round(seen.short_segments), 'time')} with the window open"
            )
        evidence.append(_use_of_link(seen))
    advice = (
        "look at the sending application: its disk, its CPU, a rate limit, or its wait for the next request"
    )
    expected = _headroom(seen) if seen.segments >= LEAST_SEGMENTS else None
    return Explanation(evidence or ["the sender paused although the window was open"], advice, expected)


def _send_buffer(seen: Figures) -> Explanation:
    needed, stop = _path_size(seen), _ceiling(seen)
    if seen.window > seen.peak_flight:
        stop += f", although the receiver offered {size(seen.window)}"
    evidence = [stop]
    if seen.by_timer < 0.3:
        evidence.append("new data followed only when ACKs had freed space")
    if seen.low_flight < 0.8 * seen.peak_flight:
        evidence.append(f"between refills it fell to {size(seen.low_flight)} on average")
    if needed > 0:
        evidence.append(f"this path needs {size(needed)} in flight at all times")
    # Linux wakes the writer only when a third of the buffer is free, and keeps a part for its bookkeeping.
    target = f" to {size(max(3 * needed, 2 * seen.peak_flight))} or more" if needed > 0 else ""
    advice = f"raise the send buffer{target} (net.ipv4.tcp_wmem), or leave SO_SNDBUF unset so that it grows"
    return Explanation(evidence, advice, _headroom(seen))


def _policer(seen: Figures) -> Explanation:
    """The rate behind the policer is unknown, so no throughput is promised."""
    evidence = _losses(seen)
    if seen.queued < 0.3:
        evidence.append(f"no queue built up: the RTT stayed near {duration(seen.base_rtt)}")
    steady = "from loss to loss the flow kept to" if seen.event_rate_jump < 0.1 else "the flow got"
    evidence.append(f"{steady} about {rate(seen.throughput)}")
    advice = "have the policer's rate raised; until then, pace just below it (SO_MAX_PACING_RATE)"
    return Explanation(evidence, advice)


_LIMITS: dict[Cause, Callable[[Figures], Explanation]] = {
    Cause.UB: _unshared,
    Cause.SB: _shared,
    Cause.RW: _receiver,
    Cause.CW: _congestion_window,
    Cause.APP: _application,
    Cause.SNDBUF: _send_buffer,
    Cause.POLICER: _policer,
}


def _abstention(basis: Basis, plausible: list[Cause], seen: Figures) -> tuple[str, str]:
    """The reason for naming no limit, and how to get an answer."""
    match basis:
        case Basis.ONE_SIDED:
            return "the capture holds no ACKs for this flow", _WHOLE_CONNECTION
        case Basis.UNPLACED:
            return "without handshake or timestamps, the distance to the sender is unknown", _WHOLE_CONNECTION
        case Basis.MISSED_PACKETS:
            return (
                f"the capture missed {_percent(seen.missed)} of the flow's data",
                "capture headers only and with a larger buffer (tcpdump -s 128 -B 65536), on one interface",
            )
        case Basis.UNFAMILIAR:
            return (
                "the flow is unlike any that the model was trained on",
                f"read its graphs (--html), or {_WHOLE_CONNECTION}",
            )
        case Basis.UNDECIDED:
            return f"the evidence fits {in_words(plausible)}", f"{_WHOLE_CONNECTION}, for 10 s or more"
        case Basis.FEW_PACKETS:
            return f"it lasted fewer than {LEAST_ROUNDS} round trips", _LONGER
        case _:
            return "it was over before slow start met a limit", _LONGER


@cache
def few_segments(segments: int) -> Explanation:
    """The commonest verdict by far, which needs no other figure."""
    return Explanation([], _LONGER, None, f"{count(segments, 'segment')} cannot show a limit")


def explain(cause: Cause, basis: Basis, plausible: list[Cause], seen: Figures) -> Explanation:
    if cause in _LIMITS:
        return _LIMITS[cause](seen)
    reason, advice = _abstention(basis, plausible, seen)
    return Explanation([], advice, None, reason)
