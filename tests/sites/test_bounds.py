import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sites.central import candidate_tests, deal, random_layout, random_rows, weighted_impurity

from tcplab.analysis.sites import sketch, wire
from tcplab.analysis.sites.channel import Channel
from tcplab.analysis.sites.impurity import Criterion, impurity
from tcplab.analysis.sites.learn import Settings, learn
from tcplab.analysis.sites.network import InProcess, hierarchy
from tcplab.analysis.sites.rows import read_rows

criteria = st.sampled_from(Criterion)
shapes = st.tuples(st.just(2), st.integers(2, 8), st.integers(2, 5))
table_pairs = arrays(int, shapes, elements=st.integers(0, 3) | st.integers(0, 10_000), fill=st.nothing())


def after(table, criterion):
    return sum(weighted_impurity(branch, criterion) for branch in table)


def gain_and_bound(one, other, criterion):
    both = np.add(one, other)
    before, rows = weighted_impurity(both.sum(axis=0), criterion), max(both.sum(), 1)
    reported = impurity(one, criterion).sum() + impurity(other, criterion).sum()
    return (before - after(both, criterion)) / rows, (before - reported) / rows


@pytest.mark.parametrize(
    ("one", "other", "criterion", "expected"),
    [
        ([[30, 10], [10, 30]], [[8, 2], [4, 6]], "gini", (0.1152, 0.1192)),
        ([[30, 10], [10, 30]], [[8, 2], [4, 6]], "entropy", (0.173600, 0.180535)),
        ([[10, 0], [0, 10]], [[0, 10], [10, 0]], "gini", (0, 0.5)),
        ([[10, 0], [0, 0]], [[0, 0], [0, 10]], "gini", (0.5, 0.5)),
    ],
)
def test_worked_examples(one, other, criterion, expected):
    assert gain_and_bound(one, other, criterion) == pytest.approx(expected, abs=1e-6)


@given(table_pairs, criteria)
def test_the_sites_impurities_bound_the_gain(tables, criterion):
    gain, bound = gain_and_bound(*tables, criterion)
    assert gain <= bound + 1e-9
    gain, bound = gain_and_bound(tables[0], 0 * tables[1], criterion)
    assert bound == pytest.approx(gain, abs=1e-9)


@given(st.integers(0, 2**32), criteria, st.integers(1, 8))
def test_no_split_beats_the_bound_that_reaches_the_root(seed, criterion, listed):
    random = np.random.default_rng(seed)
    pooled = random_rows(random, 120, 6, random.integers(2, 6))
    network = InProcess([read_rows(site) for site in deal(random, pooled, 4)])
    channel = Channel(network, hierarchy(random_layout(random, 4), 4))
    bins = learn(channel, Settings(0, 0, criterion, 6)).state.bins
    [bounds] = wire.decode_bounds(channel.query(wire.Query([wire.AskBounds(1, listed)])))
    leads = {f"a{index}": lead for index, lead in zip(bounds.attributes, bounds.leads, strict=True)}
    assert len(leads) <= listed
    labels = np.unique(pooled["label"], return_inverse=True)[1]
    for test, passes in candidate_tests(pooled, bins):
        left = after([np.bincount(labels[passes]), np.bincount(labels[~passes])], criterion)
        assert (bounds.floor - leads.get(test["attribute"], 0)) / wire.BOUND_STEPS <= left + 1e-9


@given(st.lists(st.integers(0, 2**63 - 1) | st.integers(0, 300)))
def test_varints_come_back_and_are_as_short_as_can_be(numbers):
    message = wire.to_varints(numbers)
    assert wire.from_varints(message).tolist() == numbers
    assert len(message) == sum(max(1, -(-number.bit_length() // 7)) for number in numbers)


@given(
    st.lists(st.lists(st.floats(allow_infinity=False), max_size=40), min_size=1, max_size=4),
    st.integers(2, 9),
)
def test_sketches_merge_into_that_of_the_pooled_values(parts, bins):
    merged = sketch.merge([sketch.sketch_of(np.array(part), 4 * bins) for part in parts], 4 * bins)
    assert merged.packed() == sketch.sketch_of(np.concatenate(parts), 4 * bins).packed()
    cuts = sketch.quantile_cuts(merged, bins)
    assert len(cuts) < bins and list(cuts) == sorted(set(cuts)) and np.isfinite(cuts).all()


@pytest.mark.parametrize("shape", [lambda x: x, lambda x: np.exp(3 * x), lambda x: 1e6 + x])
def test_bins_hold_similar_numbers_of_rows(shape):
    values = shape(np.random.default_rng(0).normal(size=20_000))
    cuts = sketch.quantile_cuts(sketch.sketch_of(values, 128), 32)
    assert np.bincount(np.searchsorted(cuts, values)).max() < 3 * len(values) / 32
