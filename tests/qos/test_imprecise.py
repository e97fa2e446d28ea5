import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tcplab.analysis.uncertainty.bursts import bursty_failures, estimate
from tcplab.analysis.uncertainty.imprecise import ImpreciseBeta, imprecise_dirichlet
from tcplab.core import InputError


@pytest.mark.parametrize(
    ("failures", "trials", "strength", "expected"),
    [
        (0, 0, 2, (0, 1, 0, 1)),
        (1, 6, 1, (0.142857, 0.285714, 0.004211, 0.641235)),
        (1, 6, 2, (0.125, 0.375, 0.003610, 0.709579)),
        (0, 10, 2, (0, 0.166667, 0, 0.412780)),
        (10, 10, 2, (0.833333, 1, 0.587220, 1)),
        (5, 100, 1, (0.049505, 0.059406, 0.016432, 0.112835)),
        (5, 100, 2, (0.049020, 0.068627, 0.016267, 0.124826)),
        (30, 1000, 2, (0.029940, 0.031936, 0.020310, 0.043672)),
    ],
)
def test_worked_values(failures, trials, strength, expected):
    belief = ImpreciseBeta(failures, trials, strength)
    assert (belief.lower, belief.upper, *belief.interval) == pytest.approx(expected, abs=1e-6)
    assert belief.imprecision == pytest.approx(belief.upper - belief.lower)


@given(st.integers(1, 60), st.floats(0, 1), st.sampled_from([0.8, 0.95, 0.999]))
def test_prior_strength_one_is_clopper_pearson(trials, share, level):
    failures = round(share * trials)
    exact = stats.binomtest(failures, trials).proportion_ci(level)
    assert ImpreciseBeta(failures, trials, 1, level).interval == pytest.approx(tuple(exact), abs=1e-9)


@pytest.mark.parametrize("trials", [5, 20, 100])
def test_exact_coverage_of_independent_trials(trials):
    rates = np.arange(1, 1000)[:, None] / 1000
    low, high = np.transpose([ImpreciseBeta(failures, trials).interval for failures in range(trials + 1)])
    chances = stats.binom.pmf(np.arange(trials + 1), trials, rates)
    assert (chances * ((low <= rates) & (rates <= high))).sum(axis=1).min() >= 0.95


@pytest.mark.parametrize(
    ("failures", "trials", "verdict"),
    [(0, 553, "undecided"), (0, 554, "met"), (2, 1000, "met"), (3, 1000, "undecided"),
     (17, 1000, "undecided"), (18, 1000, "violated")],
)  # fmt: skip
def test_verdicts_on_a_target_of_one_percent(failures, trials, verdict):
    assert ImpreciseBeta(failures, trials).verdict(0.01) == verdict


def test_trials_to_decide():
    assert ImpreciseBeta(0, 100).trials_to_decide(0.01) == 454
    assert ImpreciseBeta(0, 0, prior_strength=1).trials_to_decide(0.01) == 368
    assert ImpreciseBeta(18, 1000).trials_to_decide(0.01) == 0
    assert ImpreciseBeta(10, 1000).trials_to_decide(0.01) is None
    total = 1000 + ImpreciseBeta(15, 1000).trials_to_decide(0.01)
    verdicts = [ImpreciseBeta(0.015 * trials, trials).verdict(0.01) for trials in (total - 1, total)]
    assert verdicts == ["undecided", "violated"]


@pytest.mark.parametrize(
    "arguments",
    [(7, 6), (-1, 6), (0, -1), (1, 6, 0), (1, 6, -2), (1, 6, math.nan), (1, 6, math.inf), (1, 6, 2, 95),
     (1, 10**400), (1, 6, 2, 0.95, 0.5)],
)  # fmt: skip
def test_impossible_counts_are_refused(arguments):
    with pytest.raises(InputError):
        ImpreciseBeta(*arguments)


def test_dirichlet_bounds_do_not_depend_on_the_other_outcomes():
    beliefs = imprecise_dirichlet([6, 3, 1, 0])
    assert [belief.lower for belief in beliefs] == pytest.approx([6 / 12, 3 / 12, 1 / 12, 0])
    assert [belief.upper for belief in beliefs] == pytest.approx([8 / 12, 5 / 12, 3 / 12, 2 / 12])
    assert imprecise_dirichlet([6, 4])[0] == beliefs[0]


def test_the_burst_generator_has_the_stated_rate_and_length():
    failed = bursty_failures(400_000, 0.05, 5, np.random.default_rng(0))
    assert failed.mean() == pytest.approx(0.05, rel=0.07)
    assert failed.sum() / (np.diff(failed.astype(int)) == 1).sum() == pytest.approx(5, rel=0.05)


@pytest.mark.parametrize(("trials", "rate"), [(100, 0.1), (600, 0.012), (2000, 0.02), (2000, 0.3)])
@pytest.mark.parametrize("bursty", [False, True])
def test_the_default_interval_covers_the_true_rate(trials, rate, bursty):
    rng = np.random.default_rng(1)
    samples = [
        bursty_failures(trials, rate, 5, rng) if bursty else rng.random(trials) < rate for _ in range(500)
    ]

    def coverage(beliefs):
        return np.mean([belief.interval[0] <= rate <= belief.interval[1] for belief in beliefs])

    assert coverage(map(estimate, samples)) >= 0.93
    if bursty:
        assert coverage(ImpreciseBeta(failed.sum(), trials) for failed in samples) < 0.85


def test_plenty_of_independent_trials_cost_little_width():
    failed = np.random.default_rng(2).random(50_000) < 0.02
    assert np.ptp(estimate(failed).interval) < 1.5 * np.ptp(ImpreciseBeta(failed.sum(), 50_000).interval)


@given(st.lists(st.booleans(), max_size=80))
def test_allowing_for_bursts_never_narrows_the_interval(failed):
    low, high = estimate(failed).interval
    naive_low, naive_high = ImpreciseBeta(sum(failed), len(failed)).interval
    assert 0 <= low <= naive_low + 1e-12
    assert naive_high - 1e-12 <= high <= 1


def test_measurements_are_not_mistaken_for_outcomes():
    with pytest.raises(InputError, match="for each failure"):
        estimate([0.04, 0.12])
