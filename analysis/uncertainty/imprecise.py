"""Walley's imprecise Beta and Dirichlet models, and what they say about a target."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache

from scipy.special import betainccinv, betaincinv

from ...core import InputError

PRIOR_STRENGTH = 2.0
LEVEL = 0.95
MAX_TRIALS = 10**15
"""Beyond this, floating-point numbers no longer count single trials."""


class Verdict(StrEnum):
    MET = "met"
    VIOLATED = "violated"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class ImpreciseBeta:
    """Belief about the chance of a failure, under all Beta priors of one strength at once.

    The prior acts as `prior_strength` hidden trials, which may all have failed or all have succeeded.
    `design_effect` correlated trials tell as much as one independent trial.
    """

    failures: float
    trials: float
    prior_strength: float = PRIOR_STRENGTH
    level: float = LEVEL
    design_effect: float = 1.0

    def __post_init__(self) -> None:
        if not 0 <= self.trials <= MAX_TRIALS:
            raise InputError(f"the number of trials must lie between 0 and {MAX_TRIALS:,}, not {self.trials}")
        if not 0 <= self.failures <= self.trials:
            raise InputError(
                f"the number of failures must lie between 0 and the {self.trials} trials, not {self.failures}"
            )
        if not 0 < self.prior_strength <= MAX_TRIALS:
            raise InputError(
                f"the prior strength must be above 0 and at most {MAX_TRIALS:,}, not {self.prior_strength:g}"
            )
        if not 0 < self.level < 1:
            raise InputError(f"the level must lie between 0 and 1, like 0.95, not {self.level:g}")
        if not 1 <= self.design_effect < math.inf:
            raise InputError(f"the design effect must be at least 1, not {self.design_effect:g}")

    @property
    def _hidden(self) -> float:
        return self.prior_strength * self.design_effect

    @property
    def lower(self) -> float:
        """The highest price at which to bet that the next trial fails. It is no confidence limit."""
        return self.failures / (self.trials + self._hidden)

    @property
    def upper(self) -> float:
        return (self.failures + self._hidden) / (self.trials + self._hidden)

    @property
    def imprecision(self) -> float:
        return self._hidden / (self.trials + self._hidden)

    @property
    def interval(self) -> tuple[float, float]:
        """Holds the chance of a failure with at least the probability `level`, whichever prior is right."""
        failed = self.failures / self.design_effect
        passed = (self.trials - self.failures) / self.design_effect
        tail = (1 - self.level) / 2
        return (
            float(betaincinv(failed, passed + self.prior_strength, tail)) if failed else 0.0,
            float(betainccinv(failed + self.prior_strength, passed, tail)) if passed else 1.0,
        )

    def verdict(self, share: float) -> Verdict:
        """Is the chance of a failure under `share`?"""
        low, high = self.interval
        if high < share:
            return Verdict.MET
        return Verdict.VIOLATED if low > share else Verdict.UNDECIDED

    def trials_to_decide(self, share: float) -> int | None:
        """How many more trials give a verdict if failures keep their rate and their bursts.

        None if the observed rate is so near `share` that no number would.
        """
        return _trials_to_decide(self, share)


@lru_cache(maxsize=4096)  # the many small flows of a capture have the same few counts
def _trials_to_decide(belief: ImpreciseBeta, share: float) -> int | None:
    rate = belief.failures / belief.trials if belief.trials else 0.0

    def decides(more: int) -> bool:
        trials = belief.trials + more
        return replace(belief, failures=rate * trials, trials=trials).verdict(share) != Verdict.UNDECIDED

    if belief.verdict(share) != Verdict.UNDECIDED:
        return 0
    enough = 1024
    while enough < MAX_TRIALS // 1000 and belief.trials + enough <= MAX_TRIALS:
        if decides(enough):
            return bisect_left(range(enough), True, key=decides)
        enough *= 8
    return None


def imprecise_dirichlet(
    counts: Sequence[float], prior_strength: float = PRIOR_STRENGTH, level: float = LEVEL
) -> list[ImpreciseBeta]:
    """Belief about each of several outcomes. It does not depend on how the other outcomes are grouped."""
    trials = sum(counts)
    return [ImpreciseBeta(count, trials, prior_strength, level) for count in counts]
