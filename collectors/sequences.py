"""Each flow as a sequence of tokens, one for each packet, for models that learn from packets directly.

A token's fields are ratios and counts that depend on this packet and earlier ones. None is made from an
address, a port, an absolute sequence number, the time of day or the payload.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..core.compiled import helper, kernel
from .flows.storage import grow
from .records import (
    DATA,
    DUPLICATE_ACK,
    ECE,
    FLOW,
    FROM_SENDER,
    PSH,
    RETRANSMITTED,
    SACK,
    SMALL,
    SYN,
    WINDOW_UPDATE,
    Array,
    Record,
)
from .scanning import Batch

BINS = 16
"""Bin 0 stands for no value, and for the padding of a short window. Edges cut the values into the others."""

# The values of `kind`, from 1.
PACKET_KINDS = (
    *("data", "pushed data", "small data", "retransmission", "sender's control"),
    *("ack", "duplicate or selective ack", "window update", "zero window", "congestion echo", "syn-ack"),
)

_AROUND_ONE = np.array([0.125, 0.3, 0.45, 0.6, 0.8, 0.92, 0.98])
_RATIOS = np.concatenate([_AROUND_ONE, 1 / _AROUND_ONE[::-1]])
_SHARES = np.array([0.03, 0.07, 0.13, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.94, 0.98, 0.999])

# Each field's edges, in the order in which `_describe` writes the fields. They are fixed, so that no test
# data shapes them and a stored model needs none of its own. A change needs a new VERSION.
FIELDS = {
    "kind": np.arange(BINS - 2) + 1.5,
    "gap": np.geomspace(2e-4, 2, BINS - 2),
    "size": np.array([0.001, 0.25, 0.5, 0.75, 0.99, 1.5, 2.5, 3.5, 4.5, 6.5, 9.5, 14.5, 24.5, 40.5]),
    "flight": np.geomspace(1.5, 1000, BINS - 2),
    "flight_trend": _RATIOS,
    "window_use": _SHARES,
    "delay": np.geomspace(0.01, 4, BINS - 2),
    "delay_to_peak": _SHARES,
    "spacing": _RATIOS,
    "pace": _RATIOS,
    "rate_to_best": _SHARES,
    "since_loss": np.geomspace(0.5, 500, BINS - 2),
}
VERSION = 1

WINDOW_PACKETS, WINDOWS = 64, 16
MOST_IN_A_TENTH = 1024
"""Of a faster flow, only so many packets in each tenth of a second are kept."""

_EDGES = np.array(list(FIELDS.values()), np.float32)
_CHUNK = 1 << 16
_TREND_ROUNDS = 4
_HISTORY = """time rtt lowest_rtt highest_rtt usual_flight ack_time byte_seconds loss_time
    round_start round_bytes rate best_rate tenth in_tenth"""
_PAST = np.dtype([(name, "f8") for name in _HISTORY.split()])


@helper
def _kind(packet: Record) -> int:
    flags = packet.flags
    if flags & DATA:
        return 4 if flags & RETRANSMITTED else 3 if flags & SMALL else 2 if flags & PSH else 1
    if flags & FROM_SENDER:
        return 5
    if flags & (SYN | ECE):
        return 11 if flags & SYN else 10
    if packet.window == 0:
        return 9
    return 7 if flags & (SACK | DUPLICATE_ACK) else 8 if flags & WINDOW_UPDATE else 6


@helper
def _forget(past: Record) -> None:
    past.time = past.rtt = past.lowest_rtt = past.highest_rtt = past.ack_time = past.byte_seconds = np.nan
    past.loss_time = past.round_start = past.rate = past.tenth = np.nan
    past.usual_flight = past.round_bytes = past.best_rate = past.in_tenth = 0.0


@helper
def _take_delivery(packet: Record, past: Record) -> None:
    if packet.rtt > 0:
        first = np.isnan(past.rtt)
        past.rtt = packet.rtt
        past.lowest_rtt = past.rtt if first else min(past.lowest_rtt, past.rtt)
        past.highest_rtt = past.rtt if first else max(past.highest_rtt, past.rtt)
    past.byte_seconds, past.ack_time = (packet.time - past.ack_time) / packet.length, packet.time
    past.round_bytes += packet.length
    seconds = packet.time - past.round_start
    if seconds >= past.rtt:
        past.rate = past.round_bytes / seconds
        past.best_rate = max(past.best_rate, past.rate)
    if seconds >= past.rtt or np.isnan(seconds):
        past.round_start, past.round_bytes = packet.time, 0.0


@helper
def _describe(packet: Record, flow: Record, past: Record, out: Array, row: int) -> None:
    """NaN stands for what is not known yet, and spreads to whatever is computed from it."""
    gap, past.time = packet.time - past.time, packet.time
    flight, earlier_byte_seconds = float(packet.outstanding - packet.sacked), past.byte_seconds
    delivers = packet.length > 0 and not packet.flags & FROM_SENDER
    if delivers:
        _take_delivery(packet, past)
    if packet.flags & RETRANSMITTED:
        past.loss_time = packet.time
    unit = flow.handshake_rtt if np.isnan(past.lowest_rtt) else past.lowest_rtt
    weight = gap / (_TREND_ROUNDS * past.rtt)
    past.usual_flight += (flight - past.usual_flight) * (weight if weight < 1 else 1.0)
    out[row, 0] = _kind(packet)
    out[row, 1] = gap / unit
    out[row, 2] = packet.length / flow.mss
    out[row, 3] = flight / flow.mss
    out[row, 4] = (flight + 1) / (past.usual_flight + 1)
    out[row, 5] = min((packet.outstanding + 1) / (packet.window + 1), 1.0) if packet.window >= 0 else np.nan
    out[row, 6] = past.rtt / past.lowest_rtt - 1
    out[row, 7] = (past.rtt - past.lowest_rtt) / (past.highest_rtt - past.lowest_rtt)
    out[row, 8] = (past.byte_seconds + 1e-12) / (earlier_byte_seconds + 1e-12) if delivers else np.nan
    out[row, 9] = past.byte_seconds * past.rate if delivers else np.nan
    out[row, 10] = past.rate / past.best_rate
    out[row, 11] = (packet.time - past.loss_time) / unit


@kernel
def _walk(flows: Array, packets: Array, pasts: Array, values: Array, times: Array, counts: Array) -> int:
    row = 0
    for number in range(len(flows)):
        flow, first_row = flows[number], row
        past = pasts[flow.slot]
        if flow.first:
            _forget(past)
        for index in range(flow.packets_begin, flow.packets_stop):
            packet = packets[index]
            _describe(packet, flow, past, values, row)
            tenth = np.floor(10 * packet.time)
            past.in_tenth, past.tenth = past.in_tenth * (tenth == past.tenth) + 1, tenth
            times[row] = packet.time
            row += past.in_tenth <= MOST_IN_A_TENTH
        counts[number] = row - first_row
    return row


@kernel
def _bin(values: Array, edges: Array, tokens: Array) -> None:
    for row in range(len(values)):
        for field in range(len(edges)):
            value, passed = values[row, field], 0
            for edge in range(BINS - 2):
                passed += value >= edges[field, edge]
            tokens[row, field] = 0 if np.isnan(value) else passed + 1


@dataclass(frozen=True, eq=False)
class Passages:
    """Stretches of flows, such as their periods, from which windows of consecutive packets are cut."""

    tokens: Array
    """A row for each packet, and a column for each of FIELDS."""
    knots: Array
    """For each passage, places in `tokens` at even steps of time, from its first packet to past its last."""

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        offsets = np.cumsum([0, *(len(part.tokens) for part in parts)])
        knots = [part.knots + offset for part, offset in zip(parts, offsets, strict=False)]
        return cls(np.concatenate([part.tokens for part in parts]), np.concatenate(knots))

    def __len__(self) -> int:
        return len(self.knots)

    def subset(self, chosen: Array | slice) -> Self:
        return type(self)(self.tokens, self.knots[chosen])

    @property
    def sizes(self) -> Array:
        return np.asarray(self.knots[:, -1] - self.knots[:, 0])

    def cut(self, rows: Array, places: Array, length: int) -> Array:
        """Windows around `places`, shares of each row's duration. A short one is padded with zeros."""
        steps = self.knots.shape[1] - 1
        knot = np.minimum((places * steps).astype(np.intp), steps - 1)
        before, after = self.knots[rows, knot], self.knots[rows, knot + 1]
        middles = before + ((after - before) * (places * steps - knot)).astype(np.intp)
        begins, stops = self.knots[rows, 0], self.knots[rows, -1]
        firsts = np.maximum(np.minimum(middles - length // 2, stops - length), begins)
        indices = firsts[..., None] + np.arange(length)
        windows: Array = self.tokens.take(indices, axis=0, mode="clip")
        windows[indices >= stops[..., None]] = 0
        return windows

    def spread(self, count: int = WINDOWS, length: int = WINDOW_PACKETS) -> Array:
        """For each passage, `count` windows at even steps of time: a cause is what held longest."""
        return self.cut(np.arange(len(self))[:, None], (np.arange(count) + 0.5) / count, length)


class Sequences:
    """Call it with each batch of a scan, in order; then ask for its flows' tokens.

    Unless `binned`, it keeps the fields' values as they are, in single precision.
    """

    def __init__(self, binned: bool = True) -> None:
        self._binned, self._pasts = binned, np.zeros(0, _PAST)
        nothing = np.zeros((0, len(FIELDS)), np.uint8 if binned else np.float32)
        self._parts = [(np.zeros(0, np.int64), np.zeros(0), nothing)]

    @classmethod
    def of_flow(cls, packets: Array, record: Record) -> Self:
        """From the packets that `read_capture` kept of one flow."""
        sequences, flows = cls(), np.array([record], FLOW)
        flows["slot"] = flows["packets_begin"] = 0
        for begin in range(0, len(packets), _CHUNK):
            chunk = packets[begin : begin + _CHUNK]
            flows["first"], flows["packets_stop"] = not begin, len(chunk)
            sequences(Batch(flows, chunk, chunk[:0], chunk[:0], 1))
        return sequences

    def __call__(self, batch: Batch) -> None:
        self._pasts = grow(self._pasts, batch.slots)
        values, times = np.empty((len(batch.packets), len(FIELDS)), np.float32), np.empty(len(batch.packets))
        counts = np.empty(len(batch.flows), np.int64)
        kept = _walk(batch.flows, batch.packets, self._pasts, values, times, counts)
        if self._binned:
            _bin(values[:kept], _EDGES, tokens := np.empty((kept, len(FIELDS)), np.uint8))
        owners = np.repeat(batch.flows["id"], counts)
        self._parts.append((owners, times[:kept].copy(), tokens if self._binned else values[:kept].copy()))

    @cached_property
    def _by_flow(self) -> tuple[Array, ...]:
        owners, times, tokens = map(np.concatenate, zip(*self._parts, strict=True))
        del self._parts
        order = np.argsort(owners, kind="stable")
        return owners[order], times[order], tokens.take(order, axis=0)

    @property
    def times(self) -> Array:
        """Of each row of a passage's `tokens`, in seconds from its connection's first packet."""
        return self._by_flow[1]

    def passages(self, flow_ids: ArrayLike, starts: ArrayLike, ends: ArrayLike) -> Passages:
        """The packets of each flow from a start to an end, both included."""
        owners, times, tokens = self._by_flow
        ids = np.asarray(flow_ids, np.int64)
        moments = np.linspace(np.asarray(starts, float), np.asarray(ends, float), 2 * WINDOWS + 1, axis=1)
        moments[:, -1] = np.nextafter(moments[:, -1], np.inf)
        knots = np.empty(moments.shape, np.int64)
        for row, (begin, stop) in enumerate(owners.searchsorted(np.column_stack([ids, ids + 1])).tolist()):
            knots[row] = begin + times[begin:stop].searchsorted(moments[row])
        return Passages(tokens, knots)

    def windows(self, flow_ids: ArrayLike, starts: ArrayLike, ends: ArrayLike) -> Array:
        """What a packet model reads: an array of stretches, windows, packets and fields."""
        return self.passages(flow_ids, starts, ends).spread()
