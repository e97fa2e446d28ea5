"""Scenario files as people write them."""

import json
import random
import re
from collections import Counter
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tcplab.core import InputError
from tcplab.scenarios import draws, estimate, json_schema, load_sweeps, shipped_names, shipped_text

BASE = """\
name: mine
topology:
  bottleneck: {rate: 10 Mbit/s, rtt: 40 ms}
flows:
  - name: download
    duration: 8 s
"""


@pytest.fixture
def dry_run(tcplab, tmp_path):
    def run(text, *options):
        (tmp_path / "mine.yaml").write_bytes(text.encode())
        return tcplab("run", tmp_path / "mine.yaml", "--dry-run", *options)

    return run


def plans(**keys):
    return list(load_sweeps(yaml.safe_load(BASE) | keys)[0].plans())


def vary(line):
    return f"{BASE}vary:\n  {line}\n"


BOMB = "vary:\n  a0: &a0 [x, x]\n" + "".join(f"  a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
TEN = list(range(10))
MISTAKES = {
    "duplicate key": (BASE + "    duration: 9 s\n", 7, "already set on line 6"),
    "duplicate in other letters": (BASE + "    Duration: 9 s\n", 7, "twice"),
    "duplicate at the top": (BASE + "runs: 1\nRuns: 2\n", 8, "twice"),
    "misspelt key": (BASE + "    congestion_contrl: reno\n", 7, "did you mean 'congestion_control'"),
    "misspelt top key": (BASE + "rnus: 3\n", 7, "did you mean 'runs'"),
    "misspelt value": (BASE + "    congestion_control: cubik\n", 7, "did you mean 'cubic'"),
    "no unit": (BASE.replace("10 Mbit/s", "10"), 3, "needs a unit"),
    "wrong unit": (BASE.replace("40 ms", "40 kB"), 3, "does not fit"),
    "decimal comma": (BASE.replace("8 s", "8,5 s"), 6, "comma"),
    "negative": (BASE.replace("40 ms", "-40 ms"), 3, "out of range"),
    "loss over all": (BASE.replace("40 ms", "40 ms, loss: 120 %"), 3, "out of range"),
    "endless run": (BASE.replace("    duration: 8 s\n", ""), 5, "never end"),
    "unknown host": (BASE + "    from: sendr\n", 7, "did you mean 'sender'"),
    "tab": (BASE + "\truns: 2\n", 7, "tab"),
    "no runs": (BASE + "runs: 0\n", 7, "greater than or equal to 1"),
    "too many runs": (BASE + "runs: 1000000000000\n", 7, "200000"),
    "list outside vary": (BASE.replace("8 s", "[8 s, 9 s]"), 6, "under 'vary'"),
    "draw outside vary": (BASE.replace("8 s", "{uniform: [8 s, 9 s]}"), 6, "under 'vary'"),
    "nested vary": (vary("topology: {bottleneck: {rate: [1 Mbit/s, 2 Mbit/s]}}"), 8, "dotted path"),
    "misspelt path": (vary("topology.botleneck.rate: [1 Mbit/s]"), 8, "did you mean 'bottleneck'"),
    "misspelt flow": (vary("flows.downlod.duration: [1 s]"), 8, "did you mean 'download'"),
    "misspelt removal": (vary("topology.bottleneck.rt: null"), 8, "did you mean 'rtt'"),
    "misspelt draw": (vary("flows.download.duration: {unifrom: [1 s, 2 s]}"), 8, "did you mean 'uniform'"),
    "no unit in a list": (vary("topology.bottleneck.rate: [1 Mbit/s, 2]"), 8, "needs a unit"),
    "ends swapped": (vary("flows.download.duration: {uniform: [2 s, 1 s]}"), 8, "lower end first"),
    "ends of two kinds": (vary("flows.download.duration: {uniform: [1 s, 2 kB]}"), 8, "same kind"),
    "endless ends": (vary("flows.download.count: {uniform: [1, 1e999]}"), 8, "too far apart"),
    "empty list": (vary("flows.download.duration: []"), 8, "empty"),
    "endless path": (vary("a." * 400 + "a: 1"), 8, "so deep"),
    "absurd sweep": (BASE + "vary:\n" + "".join(f"  k{n}: {TEN}\n" for n in range(30)), 7, "10^30"),
    "too many cases": (BASE + "cases:\n" + "".join(f"  c{n}:\n" for n in range(201)), 7, "at most 200"),
    "no path is long enough": (BASE + "min_bdp: 5000 packets\n", 7, "lower it"),
    "late event": (BASE + "timeline:\n  - {at: 9 s, set: {}}\n", 8, "after the run"),
    "late flow": (BASE + "  - {name: rival, start: 8 s}\n", 7, "have ended by then"),
    "name of a copy": (BASE + "    count: 2\n  - {name: download-2}\n", 8, "another flow the name"),
    "other shaping later": (
        BASE + "timeline:\n  - {at: 1 s, set: {topology.shaping: kernel}}\n",
        8,
        "cannot change",
    ),
    "expands without end": (BASE + BOMB, 10, "expands to more than"),
    "holds itself": (BASE + "vary: &v {a: *v}\n", 7, "nested deeper"),
    "python tag": (BASE + "seed: !!python/object/apply:os.getpid []\n", 7, "not allowed"),
    "includes itself": ("name: a\ninclude:\n  - scenario: mine.yaml\n", 2, "include each other"),
    "misspelt include": ("name: a\ninclude:\n  - scenario: sndbuff\n", 3, "did you mean 'sndbuf'"),
    "misspelt case": ("name: a\ninclude:\n  - scenario: ub\n    cases: {ful-window: }\n", 4, "'full-window'"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_with_its_line(dry_run, mistake):
    text, line, words = MISTAKES[mistake]
    outcome = dry_run(text)
    assert (outcome.status, outcome.out) == (2, "")
    assert f"mine.yaml:{line}: " in outcome.err
    assert words in outcome.err
    assert outcome.err.count("\n") == 1


def test_a_mistake_in_the_last_run_stops_the_command_before_it_makes_a_folder(tcplab, tmp_path):
    (tmp_path / "mine.yaml").write_text(vary("flows.download.duration: [1 s, 2 s, 3]"))
    assert tcplab("run", tmp_path / "mine.yaml", "-o", tmp_path / "out").status == 2
    assert not (tmp_path / "out").exists()


def test_more_runs_keep_the_fingerprint_although_they_reach_another_trace():
    def fingerprint(runs):
        (sweep,) = load_sweeps({"include": [{"scenario": "cellular", "runs": runs}]})
        traces = {name for plan in sweep.plans() for name in plan.traces}
        return len(traces), sweep.fingerprint()

    assert fingerprint(1) == (1, fingerprint(12)[1])
    assert fingerprint(12)[0] == 2


SPELLINGS = {
    "windows": "\ufeff" + BASE.replace("\n", "\r\n"),
    "capitals": BASE.replace("topology", "Topology").replace("rate", "RATE").replace("name:", "Name:"),
    "other units": BASE.replace("10 Mbit/s", "10Mbps").replace("40 ms", "0.04s").replace("8 s", "8000 ms"),
    "emptied keys": BASE + "vary:\n#  a: b\ntimeline:\ndescription:\n",
    "no name": BASE.removeprefix("name: mine\n"),
    "json": json.dumps(yaml.safe_load(BASE)),
    "index in brackets": vary("flows[0].duration: 8 s").replace("    duration: 8 s", "    duration: 1 s"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_another_spelling_gives_the_same_plan(dry_run, spelling):
    plain = dry_run(BASE, "--format", "jsonl")
    assert json.loads(plain.out)["data_packets"] == round(10e6 / 8 / 1514 * 8)
    assert dry_run(SPELLINGS[spelling], "--format", "jsonl") == plain


def test_any_file_name_gives_a_scenario_a_name(tmp_path):
    (file := tmp_path / "é trial (2).v1.yaml").write_text(BASE.removeprefix("name: mine\n"))
    assert estimate(file)[0].scenario == "é-trial-2-v1"


@pytest.mark.parametrize(("title", "name"), [("My trial", "My-trial"), ("../../up", "up"), ("=1+1", "1-1")])
def test_any_title_gives_a_name_that_is_safe_for_a_folder(title, name):
    assert plans(name=title)[0].scenario.name == name


def test_two_scenarios_may_not_share_a_name():
    with pytest.raises(InputError, match="two scenarios are named 'ub'"):
        load_sweeps(["paper", "ub"])


def test_a_trace_lies_beside_the_file_that_names_it(tmp_path):
    (tmp_path / "own.trace").write_text("4\n8\n")
    link = {
        "topology.bottleneck.rate": None,
        "topology.bottleneck.trace": ["own.trace", "cellular-calm.trace"],
    }
    part = {"scenario": "ub", "vary": link, "runs": 12}
    (tmp_path / "a.yaml").write_text(json.dumps({"name": "a", "include": [part]}))
    traces = {
        name: times
        for plan in load_sweeps(tmp_path / "a.yaml")[0].plans()
        for name, times in plan.traces.items()
    }
    assert traces["own.trace"] == [4, 8] and len(traces["cellular-calm.trace"]) > 100


def test_programs_run_only_when_allowed(tcplab, dry_run, tmp_path):
    assert "needs --allow-programs" in dry_run(BASE + "    kind: program\n    command: [touch, ran]\n").err
    outcome = tcplab("run", tmp_path / "mine.yaml", "-o", tmp_path / "out")
    assert outcome.status == 2 and "--allow-programs" in outcome.err and not (tmp_path / "out").exists()


def test_the_manual_names_every_key_and_its_examples_load():
    manual = (Path(__file__).parents[2] / "docs" / "scenarios.md").read_text(encoding="utf-8")
    keys = set(_properties(json_schema()))
    assert len(keys) > 60
    assert {key for key in keys if f"`{key}`" not in manual} == set()
    for example in re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL):
        content = yaml.safe_load(example)
        assert estimate(content if "include" in content else yaml.safe_load(BASE) | content)


def _properties(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
    for value in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from _properties(value)


def test_a_dict_may_hold_what_a_notebook_has():
    made = plans(vary={"flows.download.count": np.arange(1, 3), "topology.mtu": range(1000, 1300, 100)})
    assert len({json.dumps(plan.varied) for plan in made}) == 6


def test_lists_are_crossed_and_dealt_out_evenly():
    made = plans(vary={"flows.download.duration": ["1 s", "2 s"], "topology.mtu": [900, 1000, 1100]}, runs=12)
    counts = Counter((plan.scenario.seconds, plan.scenario.topology.mtu) for plan in made)
    assert list(counts.values()) == [2] * 6


def test_draws_follow_the_seed_and_not_the_number_of_runs():
    drawn = {"topology.bottleneck.rtt": {"log_uniform": ["10 ms", "100 ms"]}}
    few, many, other = (
        [plan.scenario.paths[0].rtt for plan in plans(vary=drawn, runs=runs, seed=seed)]
        for runs, seed in ((5, 1), (200, 1), (5, 2))
    )
    assert few == many[:5] != other
    assert 0.01 <= min(many) < max(many) <= 0.1
    assert np.median(many) == pytest.approx(0.0316, rel=0.2)


@given(st.lists(st.integers(1, 5), max_size=4))
def test_a_round_holds_each_combination_once(sizes):
    total = int(np.prod(sizes))
    assert len({tuple(draws.deal(index, sizes)) for index in range(total)}) == total


def test_whole_ends_give_whole_numbers_with_both_ends():
    generator = random.Random(0)
    assert {draws.draw({"uniform": ["2", "4"]}, generator) for _ in range(100)} == {2, 3, 4}


def test_the_examples_plan_as_they_are(shared):
    totals = estimate(sorted((shared / "examples").glob("*.yaml")))
    assert [(item.runs, item.transfer_seconds) for item in totals] == [(1200, 12_000), (12, 96)]


@pytest.fixture(scope="module")
def editor():
    jsonschema.Draft202012Validator.check_schema(schema := json_schema())
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize("name", shipped_names())
def test_a_shipped_file_loads_and_suits_the_schema(editor, name):
    assert all(sweep.plan(sweep.runs - 1).scenario.seconds > 0 for sweep in load_sweeps(name))
    editor.validate(yaml.safe_load(shipped_text(name)))


def test_the_examples_suit_the_schema(editor, shared):
    for file in (shared / "examples").glob("*.yaml"):
        editor.validate(yaml.safe_load(file.read_text()))


@pytest.mark.parametrize(
    "mistake", ["misspelt key", "misspelt top key", "misspelt value", "no unit", "no runs"]
)
def test_the_schema_shows_a_mistake(editor, mistake):
    assert editor.is_valid(yaml.safe_load(BASE))
    assert not editor.is_valid(yaml.safe_load(MISTAKES[mistake][0]))


def test_shipped_scenarios_are_listed_and_printed(tcplab, dry_run):
    rows = [json.loads(line) for line in tcplab("scenarios", "--format", "jsonl").out.splitlines()]
    assert {row["name"]: row["kind"] for row in rows}.items() >= {
        "ub": "scenario",
        "paper": "campaign",
    }.items()
    assert all(row["description"] and row["runs"] for row in rows)
    assert dry_run(tcplab("scenarios", "rw").out) == tcplab("run", "rw", "--dry-run")
    assert "did you mean 'paper'" in tcplab("scenarios", "papr").err
    assert json.loads(tcplab("scenarios", "--schema").out) == json_schema()
