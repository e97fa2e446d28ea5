"""Made-up captures: one simulated Reno transfer through a drop-tail link, and large files of its copies."""

import heapq
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, BinaryIO, Literal

import numpy as np

from ...collectors.records import ACK, FIN, PSH, SYN, Array

MSS, HEADERS, SCALE = 1448, 66, 7
SNAP = HEADERS + 12  # room for a SACK block

# A packet with the times at which each end sees it; NaN where it never arrives.
EVENT = np.dtype(
    [("sender", "f8"), ("receiver", "f8"), ("back", "?")]
    + [
        (name, "i8")
        for name in ("seq", "ack", "length", "flags", "window", "tsval", "tsecr", "left", "right")
    ]
)


@dataclass
class Transfer:
    segments: int = 3000
    rate: float = 20e6
    rtt: float = 0.04
    queue: int = 50  # packets
    window: int = 1 << 22
    share: float = 1.0  # of the link; other traffic takes the rest, in packets of the same size
    loss: float = 0.0
    seed: int = 0

    def simulate(self) -> Array:
        return Simulation(self).run()


class Simulation:
    """Sequence numbers count whole segments here, and become bytes in `_log`."""

    def __init__(self, transfer: Transfer) -> None:
        self.transfer, self.random = transfer, np.random.default_rng(transfer.seed)
        self.agenda: list[tuple[float, int, Callable[..., None], tuple[Any, ...]]] = []
        self.order, self.events = count(), list[tuple[Any, ...]]()
        self.now = self.link_free = 0.0
        self.cwnd, self.threshold = 10.0, np.inf
        self.next = self.acked = self.recover = self.expected = self.unanswered = 0
        self.flight, self.sender_echo, self.receiver_echo = 0, 0, 0
        self.lost, self.beyond = list[int](), set[int]()

    def run(self) -> Array:
        half, end = self.transfer.rtt / 2, self.transfer.segments
        self._log(0, half, False, -1, 0, SYN, 0)
        self.now = half
        self.sender_echo = self._log(2 * half, half, True, -1, 0, SYN | ACK, 1)
        self.now = 2 * half
        self._log(self.now, 3 * half, False, 0, 0, ACK, self.sender_echo)
        self._send()
        while self.agenda:
            self.now, _, action, arguments = heapq.heappop(self.agenda)
            action(*arguments)
        echo = self._log(self.now, self.now + half, False, end, 0, FIN | ACK, self.sender_echo)
        self.now += half
        self._log(self.now + half, self.now, True, 0, end, FIN | ACK, echo)
        return np.array(self.events, EVENT)

    def _at(self, time: float, action: Callable[..., None], *arguments: Any) -> None:
        heapq.heappush(self.agenda, (time, next(self.order), action, arguments))

    def _log(
        self, sender: float, receiver: float, back: bool, seq: int, ack: int, flags: int, echo: int,
        length: int = 0, sack: tuple[int, int] = (0, 0),
    ) -> int:  # fmt: skip
        window = min(self.transfer.window >> (0 if flags & SYN else SCALE), 0xFFFF)
        clock = int(self.now * 1000) + 1
        numbers = (max(seq * MSS, -1), ack * MSS, length, flags, window, clock, echo)
        self.events.append((sender, receiver, back, *numbers, sack[0] * MSS, sack[1] * MSS))
        return clock

    def _send(self) -> None:
        transfer, service = self.transfer, 8 * (MSS + HEADERS) / self.transfer.rate
        limit = min(transfer.segments, self.acked + (transfer.window >> SCALE << SCALE) // MSS)
        while self.flight < int(self.cwnd) and (self.lost or self.next < limit):
            seq = self.lost.pop(0) if self.lost else self.next
            self.next, self.flight = max(self.next, seq + 1), self.flight + 1
            start = max(self.link_free, self.now)
            dropped = start - self.now > transfer.queue * service or self.random.random() < transfer.loss
            if not dropped:
                self.link_free = start + service * self.random.geometric(transfer.share)
            arrival = np.nan if dropped else self.link_free + transfer.rtt / 2
            flags = ACK | (PSH if seq == transfer.segments - 1 else 0)
            clock = self._log(self.now, arrival, False, seq, 0, flags, self.sender_echo, MSS)
            if dropped:
                self._at(start + transfer.rtt + 4 * service, self._notice_loss, seq)
            else:
                self._at(arrival, self._receive, seq, clock)

    def _notice_loss(self, seq: int) -> None:
        if seq >= self.recover:
            self.cwnd = self.threshold = max(self.cwnd / 2, 2)
            self.recover = self.next
        self.flight -= 1
        self.lost.append(seq)
        self._send()

    def _receive(self, seq: int, clock: int) -> None:
        in_order = seq == self.expected and not self.beyond
        if seq == self.expected and not self.unanswered:
            self.receiver_echo = clock
        self.beyond.add(seq)
        while self.expected in self.beyond:
            self.beyond.remove(self.expected)
            self.expected += 1
        self.unanswered += 1
        if in_order and self.unanswered < 2 and seq >= 16:
            self._at(self.now + 0.04, self._answer, seq, self.expected)
        else:
            self._answer(seq, self.expected)

    def _answer(self, seq: int, expected: int) -> None:
        if expected != self.expected or not self.unanswered:
            return
        left = right = seq if seq in self.beyond else max(self.beyond, default=0)
        while left - 1 in self.beyond:
            left -= 1
        while right in self.beyond:
            right += 1
        arrival = self.ack_arrival()
        clock = self._log(arrival, self.now, True, 0, expected, ACK, self.receiver_echo, sack=(left, right))
        self._at(arrival, self._take_ack, expected, self.unanswered, clock)
        self.unanswered = 0

    def ack_arrival(self) -> float:
        return self.now + self.transfer.rtt / 2

    def _take_ack(self, ack: int, delivered: int, clock: int) -> None:
        if ack >= self.recover and self.flight >= self.cwnd / 2:
            self.cwnd += delivered if self.cwnd < self.threshold else delivered / self.cwnd
        self.acked, self.flight, self.sender_echo = ack, self.flight - delivered, clock
        self._send()


def seen_at(events: Array, end: Literal["sender", "receiver"]) -> tuple[Array, Array]:
    """The packets that pass one end, in order, and their times."""
    events = events[~np.isnan(events[end])]
    events = events[np.argsort(events[end], kind="stable")]
    return events, events[end]


FRAME = np.dtype(
    [("ethernet", "V12"), ("type", ">u2"), ("version", ">u2"), ("total", ">u2"), ("id", ">u2"), ("ip", ">u4"),
     ("ip_sum", ">u2"), ("source", ">u4"), ("target", ">u4"), ("source_port", ">u2"), ("target_port", ">u2"),
     ("seq", ">u4"), ("ack", ">u4"), ("size", "u1"), ("flags", "u1"), ("window", ">u2"), ("sum", ">u4"),
     ("stamp", ">u4"), ("tsval", ">u4"), ("tsecr", ">u4"), ("option", ">u4"), ("left", ">u4"), ("right", ">u4")]
)  # fmt: skip


def frames(events: Array, connection: Any = 0, isn: Any = 1000) -> Array:
    """Ethernet frames of SNAP bytes. `connection` and the sender's `isn` are numbers, or arrays like `events`."""
    made, back, syn = np.zeros(len(events), FRAME), events["back"], events["flags"] & SYN != 0
    long = syn | (events["left"] != events["right"])
    made["type"], made["version"], made["ip"], made["stamp"] = 0x0800, 0x4500, 0x40004006, 0x0101080A
    made["total"], made["size"] = 52 + 12 * long + events["length"], 8 + 3 * long << 4
    made["id"] = np.where(back, np.cumsum(back), np.cumsum(~back))
    hosts, ports = (0x0A000001 + connection // 16, 0xC6336401), (40000 + connection % 16, 443)
    made["source"], made["target"] = np.where(back, *hosts[::-1]), np.where(back, *hosts)
    made["source_port"], made["target_port"] = np.where(back, *ports[::-1]), np.where(back, *ports)
    made["seq"] = events["seq"] + np.where(back, 5000, isn) & 0xFFFFFFFF
    made["ack"] = events["ack"] + np.where(back, isn + (events["flags"] & FIN), 5000) & 0xFFFFFFFF
    for name in ("flags", "window", "tsval", "tsecr"):
        made[name] = events[name]
    made["option"] = np.where(syn, 0x02040000 + MSS + 12, 0x0101050A * long)
    made["left"] = np.where(syn, 0x01030300 + SCALE, (events["left"] + isn & 0xFFFFFFFF) * long)
    made["right"] = np.where(syn, 0x01010402, (events["right"] + isn & 0xFFFFFFFF) * long)
    return made


def write(file: BinaryIO, blocks: Iterator[tuple[Array, Array]], pcapng: bool = False) -> None:
    """Write blocks of frames and their times as a capture."""
    sizes: list[Any] = [("high", "<u4"), ("low", "<u4"), ("captured", "<u4"), ("length", "<u4")]
    layout = [*sizes, ("frame", f"V{SNAP}")]
    if pcapng:
        layout = [
            ("kind", "<u4"),
            ("size", "<u4"),
            ("interface", "<u4"),
            *layout,
            ("pad", "V2"),
            ("again", "<u4"),
        ]
        file.write(struct.pack("<IIIHHqI", 0x0A0D0D0A, 28, 0x1A2B3C4D, 1, 0, -1, 28))
        file.write(struct.pack("<IIHHII", 1, 20, 1, 0, SNAP, 20))
    else:
        file.write(struct.pack("<IHHIIII", 0xA1B2C3D4, 2, 4, 0, 0, SNAP, 1))
    for made, times in blocks:
        records = np.zeros(len(made), layout)
        microseconds = np.rint(times * 1e6).astype(np.int64) + 1_700_000_000 * 10**6
        records["high"], records["low"] = np.divmod(microseconds, 1 << 32 if pcapng else 10**6)
        records["captured"], records["length"] = SNAP, np.maximum(made["total"] + 14, SNAP)
        records["frame"] = made.view(f"V{SNAP}")
        if pcapng:
            records["kind"], records["size"], records["again"] = 6, records.itemsize, records.itemsize
        file.write(records.data)


def overlapping(transfer: Transfer, packets: int, at_once: int) -> Iterator[tuple[Array, Array]]:
    """Copies of `transfer` in waves of `at_once` connections, their packets shuffled together."""
    events, times = seen_at(transfer.simulate(), "sender")
    random, total = np.random.default_rng(0), max(packets // len(events), 1)
    for wave, first in enumerate(range(0, total, at_once)):
        connections = first + np.arange(min(at_once, total - first))
        isns = random.integers(1 << 32, size=len(connections))
        for begin in range(0, len(events), step := max(100_000 // at_once, 1)):
            rows = np.arange(begin, min(begin + step, len(events))).repeat(len(connections))
            members = np.concatenate(
                [random.permutation(len(connections)) for _ in rows[:: len(connections)]]
            )
            made = frames(events.take(rows), connections[members], isns[members])
            made["id"] = rows
            yield made, times[rows] + wave * (times[-1] + 0.001)


def one_long(transfer: Transfer, packets: int) -> Iterator[tuple[Array, Array]]:
    """One connection that repeats `transfer` with no pause, its sequence numbers wrapping many times."""
    events, times = seen_at(transfer.simulate(), "sender")
    made = frames(events)
    yield made[:3], times[:3]
    made, times, back = made[3:-2], times[3:-2], events["back"][3:-2]
    milliseconds, size = int((times[-1] - times[0]) * 1000) + 1, transfer.segments * MSS
    steps = {"seq": size * ~back, "ack": size * back, "tsval": milliseconds, "tsecr": milliseconds}
    steps |= dict.fromkeys(("left", "right"), size * (made["option"] != 0))
    for turn in range(max(packets // len(made), 1)):
        yield made, times + turn * milliseconds / 1000
        for name, step in steps.items():
            made[name] += np.uint32(step)
