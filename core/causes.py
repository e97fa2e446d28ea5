"""The causes of a slow transfer, with the words and colours that every output uses for them."""

from enum import StrEnum


class Cause(StrEnum):
    """The limit whose lifting would raise the throughput."""

    UB = "ub"
    SB = "sb"
    RW = "rw"
    CW = "cw"
    APP = "app"
    SNDBUF = "sndbuf"
    POLICER = "policer"
    SHORT = "short"
    UNKNOWN = "unknown"

    @property
    def words(self) -> str:
        return _APPEARANCE[self][0]

    @property
    def colour(self) -> str:
        return _APPEARANCE[self][1]


# The Okabe-Ito palette, which stays distinct for colour-blind readers.
_APPEARANCE = {
    Cause.UB: ("unshared bottleneck", "#0072B2"),
    Cause.SB: ("shared bottleneck", "#56B4E9"),
    Cause.RW: ("receiver window", "#D55E00"),
    Cause.CW: ("congestion avoidance", "#009E73"),
    Cause.APP: ("application", "#E69F00"),
    Cause.SNDBUF: ("send buffer", "#CC79A7"),
    Cause.POLICER: ("policer", "#5D3A9B"),
    Cause.SHORT: ("too short", "#BBBBBB"),
    Cause.UNKNOWN: ("unknown", "#777777"),
}

PAPER_CAUSES = (Cause.UB, Cause.SB, Cause.RW, Cause.CW)
SCORES = ("dispersion", "retransmission", "rtt", "receiver_window", "burstiness")
