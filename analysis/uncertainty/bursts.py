"""Belief from a sequence of trials whose failures come in bursts."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtrit

from ...core import InputError
from .imprecise import LEVEL, PRIOR_STRENGTH, ImpreciseBeta

UNSEEN_BURST = 5.0
BLOCKS = (8, 32)
"""Few long blocks catch slow swings; many short ones measure short bursts with less noise."""


def estimate(
    failed: ArrayLike,
    prior_strength: float = PRIOR_STRENGTH,
    level: float = LEVEL,
    unseen_burst: float = UNSEEN_BURST,
) -> ImpreciseBeta:
    """Belief about the long-run share of failures, from one truth value for each trial, in their order.

    A clean stretch says nothing about how failures cluster, so one more burst of `unseen_burst` failures
    is taken to be possible. Its weight fades as real failures show how they come.
    """
    outcomes = np.asarray(failed)
    if outcomes.ndim != 1 or (outcomes.dtype != bool and not np.isin(outcomes, (0, 1)).all()):
        raise InputError("expected one sequence with True or 1 for each failure, and False or 0 for the rest")
    return estimate_from_totals(running_totals(outcomes), prior_strength, level, unseen_burst)


def running_totals(failed: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Element n is the number of failures in the first n trials."""
    return np.concatenate(([0], np.cumsum(failed, dtype=np.int64)))


def estimate_from_totals(
    totals: NDArray[np.int64], prior_strength: float, level: float, unseen_burst: float
) -> ImpreciseBeta:
    """The same for any slice of running totals, in constant time."""
    if not 1 <= unseen_burst < np.inf:
        raise InputError(f"a burst is at least 1 trial long, not {unseen_burst:g}")
    trials, failures = len(totals) - 1, int(totals[-1] - totals[0])
    binomial = failures * (1 - failures / max(trials, 1))
    variance = binomial and max(binomial, *(_variance_of_failures(totals, blocks) for blocks in BLOCKS))
    design_effect = (variance + unseen_burst**2) / (binomial + unseen_burst)
    return ImpreciseBeta(failures, trials, prior_strength, level, design_effect)


def _variance_of_failures(totals: NDArray[np.int64], blocks: int) -> float:
    """By batch means: blocks that are longer than the bursts are nearly independent."""
    trials = len(totals) - 1
    blocks = min(blocks, trials)
    if blocks < 2:
        return 0.0
    edges = np.arange(blocks + 1) * trials // blocks
    surplus = np.diff(totals[edges]) - np.diff(edges) * (totals[-1] - totals[0]) / trials
    # A variance from few blocks is itself uncertain, which widens the interval as Student's t does.
    widening = (stdtrit(blocks - 1, 0.975) / ndtri(0.975)) ** 2
    return float(surplus @ surplus * blocks / (blocks - 1) * widening)


def bursty_failures(
    trials: int, rate: float, mean_burst: float, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Trials from Gilbert's two-state chain in its steady state. Bursts have geometric lengths."""
    mean_gap = mean_burst * (1 - rate) / rate
    failing = (np.arange(trials) + (rng.random() < rate)) % 2 == 1
    lengths = rng.geometric(1 / np.where(failing, mean_burst, mean_gap))
    needed = np.searchsorted(np.cumsum(lengths), trials) + 1
    return np.repeat(failing[:needed], lengths[:needed])[:trials]
