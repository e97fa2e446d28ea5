"""The scenario behind a mystery capture.

Throughput, round-trip time, congestion control and the capture's length are drawn before the cause is
looked at, and the network is then built to fit them. So none of them hints at the cause.
"""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ...core import Cause, words

SEGMENT, FRAME = 1448, 1514
RECORDED_SECONDS = 17
MOST_ALIKE = 2


@dataclass
class Puzzle:
    cause: Cause
    goodput: float
    rtt: float
    packets: int
    """The capture is cut after this many."""
    link_rate: float
    link: dict[str, Any]
    flow: dict[str, Any]
    rivals: list[dict[str, Any]] = field(default_factory=list)
    limit: str = ""

    @property
    def window(self) -> float:
        return self.goodput * self.rtt / 8

    @property
    def wire_rate(self) -> float:
        return self.goodput * FRAME / SEGMENT

    @property
    def setup(self) -> str:
        path = f"{words.rate(self.link_rate)} with a round trip of {words.duration(self.rtt)}"
        return f"The path was {path}, and the sender ran {self.flow['congestion_control']}. {self.limit}"

    def scenario(self, name: str, seed: int) -> dict[str, Any]:
        link = {"rate": words.rate(self.link_rate), "rtt": words.duration(self.rtt), **self.link}
        rivals = [{"name": "rival", "from": "sender2", "to": "receiver2", **rival} for rival in self.rivals]
        return {"name": name, "topology": {"bottleneck": link}, "flows": [self.flow, *rivals], "seed": seed}


def _alone(puzzle: Puzzle, chance: random.Random) -> str:
    puzzle.link_rate = puzzle.wire_rate
    return "The transfer filled the link by itself."


def _shared(puzzle: Puzzle, chance: random.Random) -> str:
    # Rivals that came first have filled the queue, so the transfer never has the link to itself.
    puzzle.flow["start"] = "1 s"
    if chance.random() < 0.5:
        rate = words.rate(puzzle.link_rate - puzzle.wire_rate)
        puzzle.rivals = [{"kind": "udp", "rate": rate, "arrivals": "poisson"}]
        return f"UDP traffic took {rate} of the link."
    puzzle.rivals = [{"count": 2, "congestion_control": puzzle.flow["congestion_control"]}]
    return "Two other TCP transfers shared the link."


def _receiver(puzzle: Puzzle, chance: random.Random) -> str:
    if chance.random() < 0.5:
        puzzle.flow["receive_window"] = words.size(puzzle.window)
        return f"The receiver's window was capped at {words.size(puzzle.window)}."
    puzzle.flow |= {"read_rate": words.rate(puzzle.goodput), "receive_buffer": words.size(6 * puzzle.window)}
    return f"The receiving program read only {words.rate(puzzle.goodput)}."


def _lossy(puzzle: Puzzle, chance: random.Random) -> str:
    loss = f"{100 * 1.2 * (SEGMENT / puzzle.window) ** 2:.2g} %"  # the Mathis law, solved for the loss
    # One early drop ends slow start, which would otherwise fill the link for a while.
    puzzle.link |= {"loss": loss, "drop_packet": round(puzzle.window / SEGMENT * chance.uniform(0.6, 1))}
    return f"The link lost {loss} of the packets at random, and was not full."


def _application(puzzle: Puzzle, chance: random.Random) -> str:
    piece = words.size(chance.uniform(2_000, 12_000))
    puzzle.flow |= {"write_rate": words.rate(puzzle.goodput), "write_size": piece, "nodelay": True}
    return f"The sending program wrote only {words.rate(puzzle.goodput)}, in pieces of {piece}."


def _send_buffer(puzzle: Puzzle, chance: random.Random) -> str:
    # Linux lets large or merged writes overshoot the buffer by up to 64 kB, which would double the speed.
    piece = words.size(chance.uniform(4_000, 8_000))
    puzzle.flow |= {"send_buffer": words.size(1.3 * puzzle.window), "write_size": piece, "nodelay": True}
    return f"The sender's socket buffer was {puzzle.flow['send_buffer']}."


def _policed(puzzle: Puzzle, chance: random.Random) -> str:
    rate, burst = words.rate(puzzle.wire_rate), words.size(puzzle.window * chance.uniform(6, 10))
    puzzle.link["policer"] = {"rate": rate, "burst": burst}
    return f"A policer dropped what exceeded {rate}, after a burst of {burst}."


LIMITS: dict[Cause, Callable[[Puzzle, random.Random], str]] = {
    Cause.UB: _alone,
    Cause.SB: _shared,
    Cause.RW: _receiver,
    Cause.CW: _lossy,
    Cause.APP: _application,
    Cause.SNDBUF: _send_buffer,
    Cause.POLICER: _policed,
}


def deal_causes(causes: list[Cause], count: int, chance: random.Random) -> list[Cause]:
    """Causes may repeat or be absent, so that the last cannot be found by elimination."""
    return chance.sample(causes * max(MOST_ALIKE, math.ceil(count / len(causes)) + 1), count)


def draw_puzzle(cause: Cause, chance: random.Random) -> Puzzle:
    rtt = round(chance.uniform(0.05, 0.11), 3)
    goodput = chance.uniform(18_000, 34_000) * 8 / rtt
    puzzle = Puzzle(
        cause,
        goodput,
        rtt,
        packets=round(goodput / 8 / SEGMENT * chance.uniform(9, 16)),  # with the ACKs, 5 to 14 s
        link_rate=goodput * chance.uniform(2.8, 3.6),
        link={"queue": f"{chance.uniform(0.8, 1.6):.2f} bdp"},
        flow={
            "name": "download",
            "duration": f"{RECORDED_SECONDS} s",
            "congestion_control": chance.choice(["reno", "cubic"]),
        },
    )
    puzzle.limit = LIMITS[cause](puzzle, chance)
    return puzzle
