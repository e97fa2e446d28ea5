"""The fate of every segment that a flow sent: when it left, whether it was lost, and when it arrived."""

import numpy as np

from ..records import AT_RECEIVER, DATA, DSACK, FROM_SENDER, RETRANSMITTED, SACK, Array, Record

# One transmission of one segment. Times count from the flow's first packet, and NaN means not measured.
SEGMENT = np.dtype(
    [
        ("sent", "f8"),
        ("arrived", "f8"),  # by the receiver's clock
        ("rtt", "f8"),
        ("seq", "i8"),
        ("length", "i4"),
        ("resent", "?"),  # these bytes were sent before
        ("lost", "?"),
        ("settled", "?"),  # the capture goes on for long enough to show whether it was lost
    ],
    align=True,
)

SEQUENCE_SPACE = 1 << 32
_SMALLEST_MSS = 48  # as in Linux; a forged MSS must not turn each packet into thousands of segments
_TOO_SOON = 0.75
"""An ACK within this share of the lowest RTT after a retransmission answers an earlier copy."""


def sent_segments(packets: Array, flow: Record) -> Array:
    """The segments in the order of sending, from a capture at any one point.

    Segments that were lost before the capture point are put back where their gap was.
    """
    data = packets.compress(packets["flags"] & DATA != 0)
    acks = packets.compress(packets["flags"] & FROM_SENDER == 0)
    segments = _split(data, flow)
    if not len(segments):
        return segments
    _add_round_trips(segments, acks)
    following, is_first = _copies(segments)
    repeated = np.flatnonzero(following >= 0)
    if len(repeated) and flow["capture_point"] != AT_RECEIVER:
        answered = _acknowledged_at(segments["seq"][repeated], acks) - segments["sent"][following[repeated]]
        too_soon = answered < _TOO_SOON * flow["min_rtt"]
        segments["lost"][repeated] = ~too_soon & ~_reported_twice(segments, following, acks)[repeated]
        if len(acks) and not (acks["flags"] & SACK).any():
            # Without SACK a sender also repeats what has arrived. The ACKs stop at each true hole.
            seq = segments["seq"][repeated]
            segments["lost"][repeated] &= np.isin(seq, acks["ack"]) | (seq > acks["ack"].max())
    _mark_settled(segments, acks, following)
    return _with_upstream_losses(segments, is_first)


def paired_segments(packets: Array, flow: Record, far_packets: Array, far_flow: Record) -> Array:
    """The same from the sender's capture, with arrival times from the receiver's."""
    segments = sent_segments(packets, flow)
    arrivals = far_packets[far_packets["flags"] & DATA != 0]
    if not len(segments) or not len(arrivals):
        return segments
    shift = (int(far_flow["first_seq"]) - int(flow["first_seq"]) + SEQUENCE_SPACE // 2) % SEQUENCE_SPACE
    arrivals = arrivals[np.argsort(arrivals["seen"], kind="stable")]
    arrivals["seq"] += shift - SEQUENCE_SPACE // 2
    arrivals["seen"] += (int(far_flow["origin_ns"]) - int(flow["origin_ns"])) / 1e9

    # Offloads and retransmissions cut the stream differently, so copies are matched by a byte that they hold.
    marks = _first_bytes(segments)
    sender, sent_mark = _holders(segments, marks)
    receiver, seen_mark = _holders(arrivals, marks)
    sent, seen = segments["sent"][sender], arrivals["seen"][receiver]
    copy = _match(sent_mark, sent, seen_mark, seen)
    own = (copy >= 0) & (segments["seq"][sender[copy]] == marks[seen_mark])
    segments["arrived"][sender[copy[own]][::-1]] = seen[own][::-1]
    # What was never sent again got through, even if the receiver's capture missed it.
    watched = np.isin(np.searchsorted(marks, segments["seq"]), seen_mark)
    repeated = _copies(segments)[0] >= 0
    segments["lost"] = np.isnan(segments["arrived"]) & np.where(watched, repeated, segments["lost"])
    return segments


def _first_bytes(segments: Array) -> Array:
    """As np.unique, but many times faster on numbers that are nearly in order."""
    seq = np.sort(segments["seq"], kind="stable")
    return np.asarray(seq[np.append(True, seq[1:] != seq[:-1])])


def _counting(counts: Array) -> tuple[Array, Array]:
    """Each index `counts[index]` times, and beside it 0, 1, 2 and so on."""
    index = np.repeat(np.arange(len(counts)), counts)
    return index, np.arange(len(index)) - (np.cumsum(counts) - counts)[index]


def _split(data: Array, flow: Record) -> Array:
    """Cut super-packets into the segments that crossed the network."""
    mss = max(int(flow["mss"]), _SMALLEST_MSS)
    packet, place = _counting(-(-data["length"] // mss))
    segments = np.zeros(len(packet), SEGMENT)
    segments["sent"] = data["time"][packet]
    segments["arrived"] = data["seen"][packet] if flow["capture_point"] == AT_RECEIVER else np.nan
    segments["rtt"] = np.nan
    segments["seq"] = data["seq"][packet] + place * mss
    segments["length"] = np.minimum(data["length"][packet] - place * mss, mss)
    segments["resent"] = data["flags"][packet] & RETRANSMITTED != 0
    return segments


def _add_round_trips(segments: Array, acks: Array) -> None:
    """Give each RTT sample to the segment that it timed."""
    timed = acks.compress(np.isfinite(acks["rtt"]))
    sent, rtt = segments["sent"], timed["rtt"].astype(np.float64)
    rounding = 1e-7 * rtt + 1e-9  # samples are stored in single precision
    last = (np.searchsorted(sent, timed["time"] - rtt + rounding, side="right") - 1).clip(0)
    first = np.searchsorted(sent, sent[last])
    # Segments that left at one instant are told apart by how far the ACK reaches, SACK included.
    selective = np.where(timed["flags"] & SACK != 0, timed["sack_stop"], 0).clip(0)
    reach = timed["ack"] + selective - segments["seq"][first] - 1
    segments["rtt"][np.clip(first + reach // segments["length"][first], first, last)] = rtt


def _holders(pieces: Array, marks: Array) -> tuple[Array, Array]:
    """All pairs of a piece of the stream and a marked byte in it, by mark and then in the pieces' order."""
    begin = np.searchsorted(marks, pieces["seq"])
    piece, place = _counting(np.searchsorted(marks, pieces["seq"] + pieces["length"]) - begin)
    mark = begin[piece] + place
    order = np.argsort(mark, kind="stable")
    return piece[order], mark[order]


def _copies(segments: Array) -> tuple[Array, Array]:
    """For each segment, the next that holds its first byte (or -1), and whether no earlier one held it."""
    marks = _first_bytes(segments)
    holder, mark = _holders(segments, marks)
    same = mark[1:] == mark[:-1]
    own = segments["seq"][holder] == marks[mark]
    following, is_first = np.full(len(segments), -1), np.ones(len(segments), dtype=bool)
    following[holder[:-1][same & own[:-1]]] = holder[1:][same & own[:-1]]
    is_first[holder[1:][same & own[1:]]] = False
    return following, is_first


def _acknowledged_at(seq: Array, acks: Array) -> Array:
    first = np.searchsorted(np.maximum.accumulate(acks["ack"]), seq, side="right")
    return np.append(acks["time"], np.inf)[first]


def _reported_twice(segments: Array, following: Array, acks: Array) -> Array:
    """The copies that were repeated in vain, as D-SACKs tell: the last but one of each byte."""
    reports = acks[acks["flags"] & DSACK != 0]
    begins, stops = (np.sort(reports["ack"] + reports[edge]) for edge in ("sack_begin", "sack_stop"))
    covering = np.searchsorted(begins, segments["seq"], "right") - np.searchsorted(
        stops, segments["seq"], "right"
    )
    return np.asarray((covering > 0) & (following[following] < 0))


def _mark_settled(segments: Array, acks: Array, following: Array) -> None:
    """Of the last window, only the losses or only the arrivals may show, so none of it counts."""
    known = (following >= 0) | (segments["seq"] < (acks["ack"].max() if len(acks) else np.inf))
    segments["settled"] = np.logical_and.accumulate(known | np.isfinite(segments["arrived"]))


def _with_upstream_losses(segments: Array, is_first: Array) -> Array:
    """A retransmission whose original was never seen shows that the original was lost on the way here."""
    repair = np.flatnonzero(segments["resent"] & is_first & (segments["seq"] > segments["seq"][0]))
    if not len(repair):
        return segments
    repair = repair[np.argsort(segments["seq"][repair], kind="stable")]
    originals = segments[repair]
    place = np.searchsorted(np.maximum.accumulate(segments["seq"]), originals["seq"])
    originals["sent"], originals["settled"] = segments["sent"][place - 1], segments["settled"][place]
    originals["arrived"] = originals["rtt"] = np.nan
    originals["resent"], originals["lost"] = False, True
    return np.insert(segments, place, originals)


def _match(sent_mark: Array, sent: Array, seen_mark: Array, seen: Array) -> Array:
    """For each arrival of a marked byte, the index of its copy, or -1. Both are sorted by mark."""
    first = np.searchsorted(sent_mark, seen_mark)
    copies = np.searchsorted(sent_mark, seen_mark, side="right") - first
    rank = np.arange(len(seen_mark)) - np.searchsorted(seen_mark, seen_mark)
    later = np.searchsorted(seen_mark, seen_mark, side="right") - np.arange(len(seen_mark)) - 1
    # Bytes that were sent once show the delay, with the offset between the two clocks in it.
    once = np.flatnonzero(copies == 1)
    if not len(once):
        return np.full(len(seen), -1)
    once = once[np.argsort(seen[once], kind="stable")]
    nearby = once[(np.searchsorted(seen[once], seen) - 1).clip(0)]
    expected = seen - (seen[nearby] - sent[first[nearby]])
    # Complex numbers sort by mark and then by time.
    after = np.searchsorted(sent_mark + 1j * sent, seen_mark + 1j * expected).clip(first, first + copies - 1)
    before = np.maximum(after - 1, first)
    nearest = np.where(expected - sent[before] < sent[after] - expected, before, after)
    # Copies keep their order, so each leaves room for those that arrived before and after it.
    return np.asarray(np.clip(nearest, first + rank, first + copies - 1 - later).clip(first))
