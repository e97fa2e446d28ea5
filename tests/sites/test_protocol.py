import numpy as np
import pandas as pd
import pytest
from sites.central import central_tree, deal, random_layout, random_rows, without_gains

from tcplab.analysis.sites import network, site
from tcplab.analysis.sites.learn import learn_across_sites
from tcplab.analysis.sites.synthetic import snp_sites
from tcplab.core import InputError, TcplabError


def random_case(seed):
    random = np.random.default_rng(seed)
    pooled = random_rows(random, random.choice([15, 200, 900]), random.integers(1, 16), random.integers(2, 6))
    count = int(random.integers(1, 10))
    options = {
        "criterion": ("gini", "entropy")[seed % 2],
        "max_depth": int(random.integers(1, 5)),
        "min_gain": random.choice([0, 0.01, 0.04]),
    }
    return deal(random, pooled, count), options, {"layout": random_layout(random, count), "bins": 8}


@pytest.mark.parametrize("seed", range(50))
def test_the_tree_is_the_central_one_at_a_bounded_cost(seed):
    sites, options, shape = random_case(seed)
    result = learn_across_sites(sites, **options, **shape)
    assert without_gains(result.tree) == central_tree(sites, result.state.bins, **options)
    assert all(each.protocol - each.setup <= 1.15 * (each.all_tables - each.setup) for each in result.levels)


@pytest.mark.parametrize("seed", range(100, 106))
def test_neither_the_hierarchy_nor_the_dealing_changes_the_tree(seed):
    sites, options, shape = random_case(seed)
    pooled = pd.concat(sites)
    alone = learn_across_sites([pooled[pooled.columns[::-1]]], **options, bins=8)
    assert learn_across_sites(sites, **options, **shape).tree == alone.tree


def test_the_model_predicts_what_its_leaves_hold():
    pooled = random_rows(np.random.default_rng(3), 600, 12, 4)
    result = learn_across_sites([pooled[:300], pooled[300:]], min_gain=0)
    assert result.model.categories
    assert result.evaluate(pooled).accuracy == pytest.approx(result.training_accuracy)


def test_the_papers_case_saves_99_percent_and_sorted_sites_cost_no_more_than_tables():
    sites, relevant = snp_sites()
    result = learn_across_sites(sites, max_depth=3)
    assert result.saving >= 0.99
    assert set(result.model.features) <= set(relevant)
    pooled = pd.concat(sites)
    by_class = learn_across_sites([rows for _, rows in pooled.groupby("label")], max_depth=3)
    assert by_class.tree == result.tree
    assert by_class.saving > 0


def test_the_reported_bytes_are_those_of_the_messages(monkeypatch):
    carried = {1: 0, 2: 0}
    exchange = network.InProcess.exchange

    def watched(self, unit, request, sites):
        parcel = exchange(self, unit, request, sites)
        if unit.link.level in carried:
            carried[unit.link.level] += len(request) + len(parcel.reply)
        return parcel

    monkeypatch.setattr(network.InProcess, "exchange", watched)
    result = learn_across_sites(snp_sites(6, 200, 50)[0], fan_out=3)
    assert {level.level: level.protocol for level in result.levels} == carried


def test_all_tables_are_exact_at_sites_and_never_overstated_at_hubs():
    sites, _ = snp_sites(4, 500, 40)
    result = learn_across_sites(sites, fan_out=2, max_depth=1)

    def table_bytes(rows):
        counts = [pd.crosstab(rows[name], rows["label"]).to_numpy() for name in rows.columns[:-1]]
        request = 5
        return request + (1 + (np.array(counts) >= 128)).sum()

    at_sites, at_hubs = (level.all_tables - level.setup for level in result.levels)
    assert at_sites == sum(map(table_bytes, sites))
    true_at_hubs = table_bytes(pd.concat(sites[:2], ignore_index=True)) + table_bytes(
        pd.concat(sites[2:], ignore_index=True)
    )
    assert true_at_hubs / 2 < at_hubs <= true_at_hubs
    assert result.bytes["raw_rows"] == 2 * 2000 * 41


@pytest.mark.parametrize("seed", range(12))
def test_updates_stay_exact_and_cost_less_than_a_fresh_start(seed):
    random = np.random.default_rng(seed)
    pooled = random_rows(random, 1400, 12, 3)
    sites, options = (
        deal(random, pooled[:1200], 6),
        {"max_depth": 3, "criterion": ("gini", "entropy")[seed % 2]},
    )
    result = learn_across_sites(sites, **options, bins=8)
    for added in (pooled[1200:1240], pooled[:0], pooled[1240:]):
        grown = random.integers(6)
        sites[grown] = pd.concat([sites[grown], added])
        result = learn_across_sites(sites, **options, bins=8, update=result.state)
        assert without_gains(result.tree) == central_tree(sites, result.state.bins, **options)
        if not result.not_updated:
            assert result.bytes["protocol"] < learn_across_sites(sites, **options, bins=8).bytes["protocol"]


def test_an_update_pays_even_if_every_site_gains_a_few_rows():
    sites, _ = snp_sites(8, 1000, 100)
    earlier = learn_across_sites([rows[:990] for rows in sites], max_depth=3)
    updated, fresh = (learn_across_sites(sites, max_depth=3, update=state) for state in (earlier.state, None))
    assert updated.tree == fresh.tree
    assert updated.bytes["protocol"] < 0.9 * fresh.bytes["protocol"]


def test_an_update_asks_unchanged_sites_nothing_about_the_tree(monkeypatch):
    sites, _ = snp_sites(4, 2000, 100)
    earlier = learn_across_sites([sites[0][:1900], *sites[1:]], max_depth=1)
    asked, answer = set(), site.Site._answer_query
    monkeypatch.setattr(
        site.Site, "_answer_query", lambda self, query: asked.add(self) or answer(self, query)
    )
    result = learn_across_sites(sites, max_depth=1, update=earlier.state)
    assert len(asked) == 1
    assert result.tree == learn_across_sites(sites, max_depth=1).tree


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda rows: rows[1:], "earlier rows of site 0"),
        (lambda rows: pd.concat([rows[:5], rows]), "earlier rows of site 0"),
        (lambda rows: pd.concat([rows, rows[:5].assign(label=7)]), "classes"),
        (lambda rows: pd.concat([rows] * 4), "doubled"),
    ],
)
def test_an_update_starts_afresh_unless_rows_were_only_added(change, reason):
    first, second = snp_sites(2, 200, 10)[0]
    sites = [change(first), second]
    result = learn_across_sites(sites, update=learn_across_sites([first, second]).state)
    assert reason in result.not_updated
    assert result.tree == learn_across_sites(sites).tree


def test_an_update_takes_a_new_site_in_and_names_a_missing_one():
    sites, _ = snp_sites(3, 200, 10)
    result = learn_across_sites(sites, update=learn_across_sites(sites[:2]).state)
    assert result.not_updated is None and result.tree == learn_across_sites(sites).tree
    with pytest.raises(TcplabError, match="has the rows of site 2"):
        learn_across_sites(sites[:2], update=result.state)


@pytest.mark.parametrize("updating", [False, True])
def test_a_site_may_restart_at_any_moment(monkeypatch, updating):
    sites, _ = snp_sites(3, 300, 30)
    state = learn_across_sites([sites[0][:250], *sites[1:]], max_depth=3).state if updating else None
    expected, exchange = learn_across_sites(sites, max_depth=3).tree, network.InProcess.exchange

    def failing(self, unit, request, targets):
        if unit.children and next(calls) == 0:
            self.sites[0] = site.Site(self.sites[0].rows)
            raise network.Interrupted(frozenset([0]))
        return exchange(self, unit, request, targets)

    monkeypatch.setattr(network.InProcess, "exchange", failing)
    for moment in range(100):
        calls = iter(range(-moment, 1000))
        result = learn_across_sites(sites, max_depth=3, update=state)
        assert result.tree == expected
        if not result.retries:
            break
    assert 5 < moment < 99


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"y": [1], "label": ["a"]}, "site 1: there is no column 'x', which site 0 has"),
        ({"x": ["red"], "label": ["a"]}, "site 1: the column 'x' holds text here, but numbers in site 0"),
        ({"x": [1], "label": ["A"]}, "differ only in case"),
        ({"x": [1], "label": ["b."]}, "differ only in case or spelling"),
        ({"x": [np.inf], "label": ["a"]}, "infinite"),
        ({"x": range(300), "label": range(300)}, "limit of 255"),
        ({"x": [1]}, "no column is named 'label'"),
    ],
)
def test_sites_that_do_not_fit_together_are_named(other, message):
    with pytest.raises(InputError, match=message):
        learn_across_sites([pd.DataFrame({"x": [1, 2], "label": ["a", "b"]}), pd.DataFrame(other)])


def test_a_column_of_names_is_refused_without_leaving_its_site(monkeypatch):
    replies, answer = [], site.Site.answer
    monkeypatch.setattr(site.Site, "answer", lambda *given: replies.append(answer(*given)) or replies[-1])
    with pytest.raises(InputError, match="'who' has more than 255 different texts"):
        learn_across_sites([pd.DataFrame({"who": [f"person {n}" for n in range(300)], "label": 1})])
    assert replies and b"person" not in b"".join(replies)


def test_a_hierarchy_may_not_leave_out_a_site():
    with pytest.raises(InputError, match="each of the sites 0 to 2 once"):
        learn_across_sites(snp_sites(3, 10, 5)[0], layout=[[0, 1]])
