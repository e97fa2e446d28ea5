"""A rate-based sender over UDP that keeps its rate on a random loss and lowers it on congestion.

As in WTCP, the receiver judges each loss by the gap that it leaves, and reports back over the network.
Nothing is sent again, so this is a stream of media rather than a file transfer.
"""

import asyncio
import contextlib
import math
import socket
import struct
import time
from collections import deque
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from pydantic import Field

from ...collectors.qos.loss_rules import LEAST_DEVIATION, WTCP_K, Spacing, wtcp_deviation
from ...core import fields
from ...topologies.network import TCP_HEADER
from .base import Flow
from .udp import UDP_HEADER

if TYPE_CHECKING:
    from ..engine.stage import Stage

OnLoss = Literal["judge", "slow_down"]

_DECREASE = 0.7
_INCREASE = 3 * (1 - _DECREASE) / (1 + _DECREASE)
"""Packets a round trip, each round trip: with the decrease above, as much as Reno takes on average."""
_FIRST_WINDOW = 10
_LOWEST_RATE = 2.0
_TICK = 0.001
_REPORT_EVERY = 0.01
_LONGEST_CATCH_UP = 0.02
_SO_TIMESTAMPNS = 35
_DATA, _REPORT, _TIMESPEC = struct.Struct("!qd"), struct.Struct("!qdd"), struct.Struct("ll")


class Report(NamedTuple):
    received: int
    newest_sent: float
    congested_at: float
    """When the packet after the latest congestion loss was sent."""


class Receiver:
    def __init__(self, k: float) -> None:
        self.report = Report(0, 0.0, 0.0)
        self._k, self._number, self._arrived = k, -1, 0.0

    def receive(self, number: int, sent: float, arrived: float) -> None:
        received, sent_before, congested_at = self.report
        if number <= self._number:
            return
        if received and (missing := number - self._number - 1):
            # An uncongested network keeps the sender's spacing.
            mean = max(sent - sent_before, 1e-9) / (missing + 1)
            spacing = Spacing(mean, LEAST_DEVIATION * mean, mean)
            if wtcp_deviation(arrived - self._arrived, missing, spacing) >= self._k:
                congested_at = sent
        self.report, self._number, self._arrived = Report(received + 1, sent, congested_at), number, arrived


class RateControl:
    """Doubles its rate each round trip until the first congestion; then it adds a little, or cuts."""

    def __init__(self, rtt: float, now: float) -> None:
        self.rate = _FIRST_WINDOW / rtt
        """Packets a second."""
        self._rtt, self._heard_at, self._cut_at = rtt, now, 0.0
        self._deliveries: deque[tuple[float, int]] = deque()

    def hear(self, report: Report, now: float) -> None:
        self._rtt += (now - report.newest_sent - self._rtt) / 8
        rounds, self._heard_at = min((now - self._heard_at) / self._rtt, 1), now
        delivered = self._delivery_rate(report, now)
        if report.congested_at > self._cut_at:  # losses from before the last cut have been answered
            self._cut(min(self.rate, delivered), now)
        else:
            grown = self.rate + rounds * _INCREASE / self._rtt if self._cut_at else self.rate * 2**rounds
            # However the losses look, a rate far above what arrives is too high.
            self.rate = max(min(grown, 2 * delivered), _LOWEST_RATE)

    def wait(self, now: float) -> None:
        if now - self._heard_at > max(4 * self._rtt, 4 / self.rate, 0.2):
            self._heard_at = now
            self._cut(self.rate, now)

    def _cut(self, rate: float, now: float) -> None:
        self.rate, self._cut_at = max(_DECREASE * rate, _LOWEST_RATE), now

    def _delivery_rate(self, report: Report, now: float) -> float:
        self._deliveries.append((now, report.received))
        while len(self._deliveries) > 2 and now - self._deliveries[1][0] > self._rtt:
            self._deliveries.popleft()
        then, received = self._deliveries[0]
        return (report.received - received) / (now - then) if now - then > self._rtt / 2 else math.inf


class Wtcp(Flow):
    kind: Literal["wtcp"] = "wtcp"
    on_loss: Annotated[OnLoss, fields.choice(OnLoss)] = "judge"
    """With `slow_down`, every loss counts as congestion, which shows what the judging is worth."""
    k: Annotated[float, Field(gt=0, le=100)] = WTCP_K
    """A loss is random if its gap is within this many standard deviations of the uncongested one."""

    async def drive(self, stage: "Stage") -> None:
        sending, receiving = stage.datagram_sockets()
        # The kernel's stamps give the true gaps, however late this loop comes to read the packets.
        receiving.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
        padding = bytes(stage.path.segment + TCP_HEADER - UDP_HEADER - _DATA.size)
        receiver = Receiver(self.k if self.on_loss == "judge" else 0)
        due = reported_at = time.time()
        control = RateControl(max(stage.path.rtt, _REPORT_EVERY), due)  # as a handshake would have measured
        number, reported = 0, receiver.report
        while True:
            now = time.time()
            for packet, arrived in _waiting(receiving):
                seq, sent = _DATA.unpack(packet)
                receiver.receive(seq, sent, arrived)
            if receiver.report != reported and now - reported_at >= _REPORT_EVERY:
                reported, reported_at = receiver.report, now
                _send(receiving, _REPORT.pack(*reported))
            for packet, _ in _waiting(sending, _REPORT.size):
                control.hear(Report(*_REPORT.unpack(packet)), now)
            control.wait(now)
            due = max(due, now - _LONGEST_CATCH_UP)
            while due <= now:
                _send(sending, _DATA.pack(number, time.time()) + padding)
                number, due = number + 1, due + 1 / control.rate
            await asyncio.sleep(min(max(due - now, _TICK), _REPORT_EVERY))


def _send(end: socket.socket, packet: bytes) -> None:
    with contextlib.suppress(BlockingIOError):  # a full buffer is one more loss
        end.send(packet)


def _waiting(end: socket.socket, size: int = _DATA.size) -> list[tuple[bytes, float]]:
    """The start of each packet that has come, with the time of its arrival if the socket stamps them."""
    packets = []
    with contextlib.suppress(BlockingIOError):
        while True:
            packet, stamps, *_ = end.recvmsg(size, socket.CMSG_SPACE(_TIMESPEC.size))
            seconds, nanoseconds = _TIMESPEC.unpack(stamps[0][2]) if stamps else (0, 0)
            packets.append((packet, seconds + nanoseconds / 1e9))
    return packets
