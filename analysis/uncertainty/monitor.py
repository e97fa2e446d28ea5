"""Judge a flow's measures against QoS targets: met, violated or undecided."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...collectors.records import Array
from ...core import InputError
from ...core.targets import Target, parse_target
from .bursts import UNSEEN_BURST, estimate_from_totals, running_totals
from .imprecise import LEVEL, PRIOR_STRENGTH, ImpreciseBeta

if TYPE_CHECKING:  # counts alone need no compiled code
    from ...collectors.qos.measures import Measures

ANY_LOSS = Target("loss", "loss", share=1.0)
"""Stands in where loss is reported with no target to meet."""

_NOT_MEASURED = {
    "delay": "one-way delay needs captures at both ends; add the receiver's, or set a target for the RTT",
    "rtt": "the capture has no RTT samples; capture both directions at the sender",
    "jitter": "the capture has too few delay samples; capture both directions at the sender",
    "loss": "the capture ends before the fate of any packet shows",
    "throughput": "the flow is shorter than one slice of time",
}


@dataclass(frozen=True)
class Caution:
    """How much evidence a verdict needs."""

    prior_strength: float = PRIOR_STRENGTH
    level: float = LEVEL
    unseen_burst: float = UNSEEN_BURST

    def __post_init__(self) -> None:
        self.belief(np.zeros(1, np.int64))  # refuses wrong settings before any capture is read

    def belief(self, totals: Array, shortest_burst: float = 1) -> ImpreciseBeta:
        burst = self.unseen_burst if shortest_burst <= 1 else max(self.unseen_burst, shortest_burst)
        return estimate_from_totals(totals, self.prior_strength, self.level, burst)


class Judgement:
    """What the measures say about one target."""

    def __init__(self, target: Target, measures: "Measures", caution: Caution) -> None:
        self.target, self.caution = target, caution
        series = getattr(measures, target.metric)
        self.time = series.time
        self._totals = running_totals(_failed(series.value, target))
        # A queue that is too long stays so for a round trip at least, and delays every packet meanwhile.
        self._shortest_burst = 1.0
        if target.metric in ("rtt", "delay") and len(self.time) and measures.round_trip:
            later = np.searchsorted(self.time, self.time + measures.round_trip) - np.arange(len(self.time))
            self._shortest_burst = float(np.sort(later)[len(later) // 2])
        self.belief = self.after(len(self.time))

    def after(self, trials: int) -> ImpreciseBeta:
        """The belief when only the first `trials` were known."""
        return self.caution.belief(self._totals[: trials + 1], self._shortest_burst)

    def to_dict(self) -> dict[str, Any]:
        result = verdict_to_dict(self.belief, self.target)
        if not len(self.time):
            return result | {"more_trials": None, "reason": _NOT_MEASURED[self.target.metric]}
        if result["more_trials"] is not None and (span := float(self.time[-1] - self.time[0])):
            result["more_seconds"] = result["more_trials"] * span / (len(self.time) - 1)
        return result


def read_targets(texts: Iterable[str]) -> list[Target]:
    try:
        return [parse_target(text) for text in ([texts] if isinstance(texts, str) else texts)]
    except ValueError as error:
        raise InputError(str(error)) from None


def verdict_to_dict(belief: ImpreciseBeta, target: Target) -> dict[str, Any]:
    return {
        "target": target.text,
        "verdict": belief.verdict(target.share).value,
        **belief_to_dict(belief),
        "more_trials": belief.trials_to_decide(target.share),
        "more_seconds": None,
        "reason": None,
    }


def belief_to_dict(belief: ImpreciseBeta) -> dict[str, Any]:
    names = ("failures", "trials", "lower", "upper", "imprecision", "interval", "design_effect")
    return {name: getattr(belief, name) for name in names}


def _failed(values: Array, target: Target) -> Array:
    if target.limit is None:
        return values
    return values < target.limit if target.metric == "throughput" else values > target.limit
