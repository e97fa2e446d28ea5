from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcplab.analysis.phases.graph import candidates, longest_path
from tcplab.analysis.phases.split import UNKNOWN, Settings, best_partition, split


def test_the_longest_path_equals_brute_force():
    random = np.random.default_rng(0)
    for _ in range(1000):
        nodes = np.cumsum(random.integers(1, 9, random.integers(2, 13)))
        tails, heads = candidates(nodes, random.integers(1, 16), random.integers(1, 80))
        weights = random.normal(1, 2, len(tails))
        weight = dict(zip(zip(tails.tolist(), heads.tolist(), strict=True), weights.tolist(), strict=True))
        last = len(nodes) - 1
        routes = ((0, *inner, last) for size in range(last) for inner in combinations(range(1, last), size))
        best = max(routes, key=lambda route: sum(weight.get(edge, -np.inf) for edge in pairwise(route)))
        path = longest_path(tails, heads, weights)
        assert list(zip(tails[path], heads[path], strict=True)) == list(pairwise(best))


def test_twenty_change_points_give_231_candidates():
    tails, heads = candidates(np.arange(22), reach=41)
    assert list(zip(tails, heads, strict=True)) == list(combinations(range(22), 2))
    assert len(tails) == 231


def majority_judge(kinds, judged=None):
    """Votes as the true kinds' shares; kind 2 gets none."""
    sums = np.vstack([np.zeros(2), np.cumsum(kinds[:, None] == np.arange(2), axis=0)])

    def judge(starts, stops):
        if judged is not None:
            judged.append(len(starts))
        votes = (sums[stops] - sums[starts]) / (stops - starts)[:, None]
        return votes, votes.max(axis=1)

    return judge


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(10, 60)), min_size=1, max_size=12))
def test_a_perfect_judge_gives_the_true_phases(plan):
    kinds = np.repeat(*zip(*plan, strict=True))
    phases = split(kinds.astype(float), majority_judge(kinds), Settings(shortest=3, window=1000))
    assert [phase.start for phase in phases] == [0, *(np.flatnonzero(np.diff(kinds)) + 1)]
    assert [phase.stop for phase in phases] == [*(phase.start for phase in phases[1:]), len(kinds)]
    assert [phase.kind for phase in phases] == [kinds[phase.start] for phase in phases]


def test_a_stretch_without_votes_is_unknown():
    kinds = np.repeat([0, 2, 1], 50)
    phases = split(kinds.astype(float), majority_judge(kinds), Settings(3, 1000, least_certainty=0.4))
    assert [phase[:3] for phase in phases] == [(0, 50, 0), (50, 100, UNKNOWN), (100, 150, 1)]


@pytest.mark.parametrize(("proximity_of_whole", "count"), [(0.7, 2), (0.9, 1)])
def test_certainty_and_proximity_weigh_the_same(proximity_of_whole, count):
    # The halves weigh 0.5 * (0.9 + 0.5) a sample, and the whole 0.5 * (0.6 + its proximity).
    answers = {(0, 10): (0.9, 0.1, 0.5), (10, 20): (0.1, 0.9, 0.5), (0, 20): (0.6, 0.4, proximity_of_whole)}

    def judge(starts, stops):
        table = np.array([answers[pair] for pair in zip(starts, stops, strict=True)])
        return table[:, :2], table[:, 2]

    assert len(best_partition(np.array([0, 10, 20]), judge, Settings(1, 100, say_of_pieces=0))) == count


def test_the_candidates_grow_linearly_with_the_series():
    counts = []
    for blocks in (200, 2000):
        kinds, judged = np.repeat(np.arange(blocks) % 2, 25), []
        assert (
            len(split(kinds.astype(float), majority_judge(kinds, judged), Settings(5, 400, reach=10)))
            == blocks
        )
        counts.append(sum(judged))
    assert counts[1] < 10.5 * counts[0]


def test_a_mixture_that_the_judge_is_sure_of_is_still_split():
    def judge(starts, stops):
        return np.column_stack([starts == 0, starts > 0]).astype(float), np.ones(len(starts))

    phases = best_partition(np.array([0, 30, 40]), judge, Settings(1, 100, phase_cost=2))
    assert [phase[:3] for phase in phases] == [(0, 30, 0), (30, 40, 1)]
