"""The questions about one capture. They are the same for every cause, and their answers are read from it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ... import collectors
from ...collectors.records import DATA, FROM_SENDER, RETRANSMITTED, SYN
from ...core import Cause
from ..marking import CAUSE_CHOICES, Amount, Choice, Expected, Packet
from .disguise import RECEIVER
from .key import Question


class Asked(NamedTuple):
    ask: str
    hint: str
    points: int = 1


ASKED = {
    "a": Asked(
        "What limited the transfer for most of its time?",
        "Compare the bytes in flight with the receiver's window, see whether the RTT rises above its "
        "minimum, and look at when packets are sent again.",
        points=4,
    ),
    "b": Asked(
        "What was the goodput over the whole capture, in Mbit/s?",
        f"Take the last relative acknowledgment number from {RECEIVER}, multiply it by 8, and divide it by "
        "the time of the last packet.",
    ),
    "c": Asked(
        "What is the least round-trip time, in ms?",
        f"Filter with `ip.src == {RECEIVER}`, add `tcp.analysis.ack_rtt` as a column, and sort by it.",
    ),
    "d": Asked(
        "What is the largest window that the receiver advertised after its SYN, in kB?",
        f"Filter with `ip.src == {RECEIVER} and tcp.flags.syn == 0`, add `tcp.window_size` as a column, and "
        "sort by it. 1 kB is 1000 bytes.",
    ),
    "e": Asked("Give the number of a packet that advertises this window.", "Any one of them will do."),
    "f": Asked(
        "How many data packets were sent again?",
        "Filter with `tcp.analysis.retransmission or tcp.analysis.out_of_order`, and read the count in the "
        "status bar.",
    ),
    "g": Asked(
        "Give the number of the first of them, or write none.", "It is the first that this filter shows."
    ),
}


def questions_about(capture: Path, number: int, cause: Cause) -> list[Question]:
    packets = collectors.read_capture(capture, keep_packets=True)[0].packets
    flags = packets["flags"]
    acks = packets[flags & (FROM_SENDER | SYN) == 0]
    resent = packets["number"][flags & (DATA | RETRANSMITTED) == DATA | RETRANSMITTED]
    widest = acks["window"].max()
    expected: dict[str, Expected] = {
        "a": Choice(value=cause.value, choices=CAUSE_CHOICES),
        "b": Amount(value=acks["ack"].max() * 8e-6 / packets["seen"].max(), unit="Mbit/s", tolerance=0.05),
        "c": Amount(value=1e3 * np.nanmin(acks["rtt"]), unit="ms", tolerance=0.1, margin=6),
        "d": Amount(value=widest / 1e3, unit="kB", tolerance=0.05),
        "e": Packet(numbers=acks["number"][acks["window"] == widest].tolist()),
        "f": Amount(value=len(resent), unit="packets", tolerance=0.1),
        "g": Packet(numbers=resent[:1].tolist()),
    }
    return [
        Question(label=f"{number}{letter}", expected=expected[letter], **asked._asdict())
        for letter, asked in ASKED.items()
    ]
