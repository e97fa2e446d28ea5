import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from sklearn.ensemble import ExtraTreesClassifier

from tcplab.analysis.models import TreeEnsemble
from tcplab.analysis.phases.features import FEATURES, trace_features
from tcplab.analysis.phases.forest import Jury


def describe(values):
    row = trace_features(np.asarray(values, float)[:, None], np.array([0]), np.array([len(values)]))
    return dict(zip(FEATURES, row[0, 0], strict=True))


def logistic_map(length):
    values = [0.3]
    while len(values) < length:
        values.append(3.99 * values[-1] * (1 - values[-1]))
    return np.array(values)


def test_features_equal_their_textbook_forms():
    values = np.random.default_rng(0).gamma(2, size=401) + np.linspace(0, 3, 401)
    scaled = stats.zscore(values)
    rest = scaled - [scaled[max(at - 20, 0) : at + 21].mean() for at in range(401)]
    expected = {"mean": values.mean(), "deviation": values.std(), "quantile_25": np.quantile(values, 0.25)}
    expected |= {"normalised_max": scaled.max(), "normalised_min": scaled.min(), "trend": 1 - rest.var()}
    expected |= {f"fourier_{order}": abs(np.fft.fft(scaled)[order]) / 401 for order in range(1, 5)}
    for prefix, series in (("", scaled), ("detrended_", rest)):
        earlier = np.roll(series, 1)
        linear, cubic = (np.polyfit(earlier, series, degree, full=True)[1][0] for degree in (1, 3))
        expected |= {
            f"{prefix}skewness": stats.skew(series),
            f"{prefix}kurtosis": stats.kurtosis(series, fisher=False),
            f"{prefix}serial_correlation": np.corrcoef(earlier, series)[0, 1],
            f"{prefix}nonlinearity": 1 - cubic / linear,
        }
    found = describe(values)
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_noise_a_random_walk_and_a_deterministic_map_are_told_apart():
    noise = np.random.default_rng(0).normal(size=5000)
    white, walk, mapped = describe(noise), describe(noise.cumsum()), describe(logistic_map(5000))
    assert white["self_similarity"] == pytest.approx(0.5, abs=0.05)
    assert walk["self_similarity"] > 0.95
    assert white["nonlinearity"] < 0.01 < 0.99 < mapped["nonlinearity"]
    assert describe(np.arange(5000))["chaos"] < 0.01 < mapped["chaos"] < 0.2 < white["chaos"]


@given(arrays(float, st.integers(1, 60), elements=st.floats(-1e30, 1e30)))
def test_features_are_finite_for_any_stretch(values):
    assert np.isfinite(np.float32(list(describe(values).values()))).all()


def test_proximity_counts_the_training_rows_that_share_a_leaf():
    random = np.random.default_rng(0)
    known, rows = random.normal(size=(90, 3)), random.normal(size=(40, 3))
    labels = np.digitize(known[:, 0], (-0.5, 0.5))
    forest = ExtraTreesClassifier(10, min_samples_leaf=3, random_state=0).fit(known, labels)
    votes, proximity = Jury(TreeEnsemble.from_sklearn(forest, ["a", "b", "c"]))(rows)

    def mean_proximity(some, others):
        return (forest.apply(some)[:, None] == forest.apply(others)).mean()

    peers = [known[labels == label] for label in votes.argmax(axis=1)]
    expected = [
        mean_proximity([row], own) / mean_proximity(own, own) for row, own in zip(rows, peers, strict=True)
    ]
    assert votes == pytest.approx(forest.predict_proba(rows))
    assert proximity == pytest.approx(np.minimum(expected, 1))
    assert proximity.min() < 0.8
