"""How the two ends of a `wtcp` flow decide. The functions run compiled in the lab, and as Python in tests."""

from typing import Any

import numpy as np

from ...collectors.qos.loss_rules import LEAST_DEVIATION, wtcp_deviation
from ...core.compiled import helper

DECREASE = 0.7
INCREASE = 3 * (1 - DECREASE) / (1 + DECREASE)
"""Packets a round trip, each round trip: with the decrease above, as much as Reno takes on average."""
FIRST_WINDOW = 10
LOWEST_RATE = 2.0
_LONGEST_SILENCE = 0.2
_SPACING_GAIN = 0.25

# What the receiver knows, and sends back as it is. `congested_at` is when the packet after the latest
# congestion loss was sent. `spacing` is the recent gap between neighbours that both arrived; the sender's own
# spacing would not do, since a queue that stays full keeps that too.
REPORT = np.dtype(
    [(name, "f8") for name in ("received", "number", "sent", "arrived", "spacing", "congested_at")]
)

# Rates are packets a second. `mark_*` is the report from which the next delivery rate is measured.
CONTROL = np.dtype(
    [(name, "f8") for name in ("rate", "rtt", "heard_at", "cut_at", "delivered", "mark_at", "mark_received")]
)


def new_control(rtt: float, now: float) -> Any:
    """An array of one CONTROL. `rtt` is what a handshake would have measured."""
    return np.array([(FIRST_WINDOW / rtt, rtt, now, 0.0, np.inf, 0.0, 0.0)], CONTROL)


@helper
def receive(report: Any, number: float, sent: float, arrived: float, k: float) -> None:
    """Note a packet, and judge the loss before it, if any. Packets are numbered from 1."""
    missing = number - report["number"] - 1
    if missing < 0:
        return
    gap, mean = arrived - report["arrived"], report["spacing"]
    if report["received"] and not missing:
        report["spacing"] = mean + (gap - mean) * _SPACING_GAIN if mean else gap
    elif report["received"] and not (
        mean > 0 and wtcp_deviation(gap, missing, mean, LEAST_DEVIATION * mean) < k
    ):
        report["congested_at"] = sent
    report["received"] += 1
    report["number"], report["sent"], report["arrived"] = number, sent, arrived


@helper
def _cut(control: Any, rate: float, now: float) -> None:
    control["rate"], control["cut_at"] = max(DECREASE * rate, LOWEST_RATE), now


@helper
def hear(control: Any, report: Any, now: float) -> None:
    """Double the rate each round trip until the first congestion; after that add a little, or cut."""
    control["rtt"] += (now - report["sent"] - control["rtt"]) / 8
    rounds = min((now - control["heard_at"]) / control["rtt"], 1.0)
    control["heard_at"] = now
    elapsed = report["arrived"] - control["mark_at"]
    if elapsed >= control["rtt"]:
        if control["mark_received"]:
            control["delivered"] = (report["received"] - control["mark_received"]) / elapsed
        control["mark_at"], control["mark_received"] = report["arrived"], report["received"]
    if report["congested_at"] > control["cut_at"]:  # losses from before the last cut have been answered
        _cut(control, min(control["rate"], control["delivered"]), now)
    else:
        gain = INCREASE / control["rtt"] if control["cut_at"] else control["rate"]
        # However the losses look, a rate far above what arrives is too high.
        control["rate"] = max(min(control["rate"] + rounds * gain, 2 * control["delivered"]), LOWEST_RATE)


@helper
def wait(control: Any, now: float) -> None:
    """A long silence means that everything is being lost."""
    if now - control["heard_at"] > max(4 * control["rtt"], 4 / control["rate"], _LONGEST_SILENCE):
        control["heard_at"] = now
        _cut(control, control["rate"], now)
