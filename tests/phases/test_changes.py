import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tcplab.analysis.phases.changes import SPREADS, complexity, filled, level_bounds, threshold, wild_changes
from tcplab.analysis.phases.split import Settings, nodes_of

JOINS = np.array([100, 130, 280, 300])


def steps(seed):
    levels = np.repeat([0.0, 3, 0, 3, 0], [100, 30, 150, 20, 100])
    return (levels + np.random.default_rng(seed).normal(size=400))[:, None]


def near(wanted, found):
    return np.abs(np.asarray(wanted)[:, None] - found).min(axis=1) <= 3


def test_the_threshold_is_the_published_one():
    assert 1.029272 * threshold(300) == pytest.approx(4.519286, abs=1e-4)


def test_short_and_long_steps_are_found():
    assert np.mean([near(JOINS, wild_changes(steps(seed)).positions) for seed in range(200)]) >= 0.97


@pytest.mark.parametrize("channels", [1, 5])
def test_noise_seldom_shows_a_change(channels):
    noises = np.random.default_rng(0).normal(size=(200, 400, channels))
    assert np.mean([len(level_bounds(series)) > 2 for series in noises]) <= 0.05


def test_the_changes_include_those_of_seeded_binary_segmentation():
    detectors = pytest.importorskip("skchange.detectors")
    detector = detectors.SeededBinarySegmentation(penalty_scale=1.5, max_interval_length=400)
    found = [
        near(detector.fit_predict(steps(seed)), wild_changes(steps(seed)).positions) for seed in range(20)
    ]
    assert len(np.concatenate(found)) >= 75
    assert np.concatenate(found).mean() >= 0.97


@given(
    arrays(
        float,
        st.tuples(st.integers(1, 300), st.integers(1, 3)),
        elements=st.floats(-1e9, 1e9) | st.just(np.nan),
    ),
    st.integers(1, 6),
)
def test_nodes_span_any_series_and_keep_their_distance(series, shortest):
    nodes = nodes_of(series, Settings(shortest=shortest, window=64))
    assert (nodes[0], nodes[-1]) == (0, len(series))
    assert len(nodes) == 2 or np.diff(nodes).min() >= shortest


def test_changes_do_not_depend_on_units():
    assert wild_changes(steps(0) * 1e-6 + 5).positions.tolist() == wild_changes(steps(0)).positions.tolist()


def test_windows_lose_no_change_at_their_seams():
    series = np.repeat(np.arange(200) % 2 * 9.0, 50) + np.random.default_rng(0).normal(size=10_000)
    assert near(np.arange(50, 10_000, 50), nodes_of(series, Settings(shortest=5, window=500))).all()


@pytest.mark.parametrize("spread", SPREADS)
def test_complexity_is_log_changes_over_log_length(spread):
    series = np.repeat(np.arange(11) % 2 * 1.0, 100)[:, None]
    assert complexity(series, wild_changes(series), spread) == pytest.approx(np.log(10) / np.log(1100))


def test_a_more_complex_series_keeps_more_change_points():
    random = np.random.default_rng(0)
    ripple = np.repeat(np.arange(60) % 2, 20) + random.normal(0, 0.05, 1200)
    one_leap = ripple + 100 * (np.arange(1200) > 600)
    settings = Settings(shortest=5, window=2000, kept=(8, 40))
    assert (len(nodes_of(one_leap, settings)), len(nodes_of(ripple, settings))) == (10, 42)


def covering(marked, bounds):
    found = list(pairwise(bounds))
    overlaps = (
        (b - a) * max((min(b, d) - max(a, c)) / (max(b, d) - min(a, c)) for c, d in found)
        for a, b in pairwise([0, *marked, bounds[-1]])
    )
    return sum(overlaps) / bounds[-1]


@pytest.mark.parametrize(
    ("name", "least"),
    [("well_log", 0.72), ("run_log", 0.75), ("quality_control_2", 0.9), ("quality_control_5", 1)],
)
def test_level_changes_agree_with_the_turing_dataset(shared, name, least):
    channels = json.loads((shared / "traces" / f"{name}.json").read_text())["series"]
    marks = json.loads((shared / "traces" / "annotations.json").read_text())[name].values()
    bounds = level_bounds(filled(np.array([channel["raw"] for channel in channels], float).T))
    assert np.mean([covering(marked, bounds) for marked in marks]) >= least
