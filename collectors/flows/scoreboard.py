"""A flow's unacknowledged data, in order of sequence: what tells retransmissions and gives RTT samples."""

import numpy as np

from ...core.compiled import helper
from ..captures.segments import HAS_TIMESTAMP, ahead_of
from ..records import REORDERED, RETRANSMITTED, Array, Record

SEND = np.dtype(
    [
        ("begin", "i8"),
        ("stop", "i8"),
        ("time", "f8"),  # when it was sent; for a gap, when the capture showed it
        ("unseen", "i4"),  # of a gap, the bytes that have not turned up
        ("sacked", "i4"),
        ("skip", "i4"),  # this many entries from here on are known to be wholly SACKed
        ("tsval", "u4"),
        ("ip_id", "u2"),
        ("timed", "?"),  # seen leaving, and only once (Karn's rule)
    ],
    align=True,
)

_REORDERING = 0.003  # seconds by which a packet may be overtaken, where the RTT is unknown


@helper
def append(
    sends: Array, view: Record, segment: Record, begin: int, stop: int, time: float, gap: bool
) -> None:
    send = sends[view.sends_stop]
    send.begin, send.stop, send.time, send.timed = begin, stop, time, not gap
    send.unseen = stop - begin if gap else 0
    send.sacked = send.skip = 0
    send.tsval, send.ip_id = segment.tsval, segment.ip_id
    view.sends_stop += 1


@helper
def _find(sends: Array, view: Record, seq: int) -> int:
    """The first entry that ends after `seq`."""
    low, high = view.sends_begin, view.sends_stop
    while low < high:
        middle = (low + high) >> 1
        if sends[middle].stop > seq:
            high = middle
        else:
            low = middle + 1
    return low  # type: ignore[no-any-return]


@helper
def _was_overtaken(gap: Record, segment: Record, seen: float, flow: Record) -> bool:
    """Whether the packet that fills a gap was sent before the one that showed the gap."""
    if segment.flags & HAS_TIMESTAMP and segment.tsval != gap.tsval:
        return ahead_of(segment.tsval, gap.tsval) < 0
    if 0 < (np.int64(gap.ip_id) - np.int64(segment.ip_id)) & 0xFFFF <= 64:
        return True
    # A retransmission has to wait for news from the receiver.
    rtt = flow.min_rtt if flow.min_rtt > 0 else flow.handshake_rtt
    return bool(seen - gap.time < (rtt / 2 if rtt > 0 else _REORDERING))


@helper
def repeat(sends: Array, view: Record, flow: Record, segment: Record, begin: int, seen: float) -> int:
    """Note data below the highest byte sent. Returns RETRANSMITTED or REORDERED."""
    stop, overtaken = begin + segment.length, False
    first = _find(sends, view, begin)
    for index in range(first, min(view.sends_stop, first + 512)):
        send = sends[index]
        if send.begin >= stop:
            break
        if send.unseen > 0:
            overtaken |= index == first and _was_overtaken(send, segment, seen, flow)
            send.unseen = max(send.unseen - (min(stop, send.stop) - max(begin, send.begin)), 0)
        send.timed = False
    return REORDERED if overtaken else RETRANSMITTED


@helper
def acknowledge(sends: Array, view: Record, flow: Record, ack: int) -> int:
    """Drop what lies below `ack`. Returns the entry that the ACK times, or -1."""
    newest, ambiguous = -1, False
    while view.sends_begin < view.sends_stop:
        send = sends[view.sends_begin]
        if send.begin >= ack:
            break
        ambiguous |= not send.timed
        newest = -1 if send.sacked else view.sends_begin
        left = max(send.stop - ack, 0)
        view.sacked -= max(send.sacked - left, 0)
        flow.missed_bytes += max(send.unseen - left, 0)
        if left:  # a super-packet, acknowledged in part
            send.begin, send.sacked, send.unseen = ack, min(send.sacked, left), min(send.unseen, left)
            break
        view.sends_begin += 1
    return -1 if ambiguous else newest


@helper
def select(sends: Array, view: Record, begin: int, stop: int) -> int:
    """Note a SACK block. Returns the entry that it times, or -1."""
    first = index = _find(sends, view, begin)
    newest, whole = -1, first  # the entries from `first` up to `whole` are wholly SACKed
    while index < view.sends_stop and sends[index].begin < stop:
        send = sends[index]
        covered = min(stop, send.stop) - max(begin, send.begin)
        if covered > send.sacked:
            view.sacked += covered - send.sacked
            send.sacked = covered
            newest = index if send.timed else -1
        step = max(send.skip, 1)
        if whole == index and send.sacked == send.stop - send.begin:
            whole += step
        elif index == first:  # the block starts inside a super-packet
            first = whole = index + 1
        index += step
    if whole > first:
        sends[first].skip = whole - first
    return newest
