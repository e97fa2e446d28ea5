import base64
import json
import re
import sys
from html.parser import HTMLParser
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import f1_score
from training.synthetic import dataset

from tcplab.analysis.classifiers import NAMES, Recipe
from tcplab.analysis.classifiers.rules import read_tree
from tcplab.analysis.diagnosis.model import unfamiliar
from tcplab.analysis.models import feature_matrix, load_model
from tcplab.analysis.training import job, report, train
from tcplab.analysis.training.study import Section
from tcplab.core import SCORES

HOSTILE = "<script>alert(1)</script>$\\x{$"


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    rows = dataset(100, views=("sender", "receiver")).replace({"rough": HOSTILE, "run-00000": "=1+1"})
    return train(rows, tmp_path_factory.mktemp("training") / "Übung 1")


@pytest.fixture
def small(tmp_path):
    dataset(30).to_csv(tmp_path / "small.csv", index=False)
    return tmp_path / "small.csv"


def test_the_metrics_follow_from_the_held_out_answers(training):
    metrics = json.loads((training.output / "metrics.json").read_text())
    answers = pd.read_csv(training.output / "predictions.csv")
    paper = answers[answers["label"] != "app"]
    assert metrics == training.metrics
    assert answers.groupby("run")["fold"].nunique().max() == 1
    assert answers["run"][0] == "'=1+1"
    for name in NAMES:
        assert metrics[name]["accuracy"] == pytest.approx(np.mean(paper[name] == paper["label"]))
        assert metrics[name]["macro_f1"] == pytest.approx(
            f1_score(paper["label"], paper[name], average="macro")
        )
        assert metrics[name]["accuracy"] > 0.8 > 0.3 > metrics["majority"]["accuracy"]
        assert set(metrics[name]["left_out"]) == {"reno", "cubic", "bbr"}


def test_the_feature_that_tells_two_causes_apart_is_found(training):
    results, importance = training.metrics["all_causes"], training.metrics["importance"]
    assert (
        results["all_features"]["extra_trees"]["accuracy"]
        > results["scores"]["extra_trees"]["accuracy"] + 0.1
    )
    assert importance["feature_0"] > 0.1 > 0.02 > abs(importance["feature_1"])
    assert set(training.metrics["left_out"]["path"]["all_features"]) == {"clean", HOSTILE}


def test_no_run_of_the_genetic_algorithm_beats_the_optimum(training):
    genetic = training.metrics["genetic"]
    assert [subset["rows"] for subset in genetic["convergence"]] == [16] * 3
    assert all(subset["mean_best"][-1] <= subset["optimum"] + 1e-12 for subset in genetic["convergence"])
    assert 0 <= genetic["optimum"]["gap"] <= 0.01
    tuned = read_tree(training.output / "models" / "genetic.yaml")
    assert [test.threshold for test in tuned.tests()] == genetic["thresholds"]


def test_the_models_work_on_fresh_data(training):
    for path in [training.model, *(training.output / "models" / f"{name}.npz" for name in NAMES)]:
        model = load_model(path)
        fresh = dataset(200, causes=model.classes, seed=1)
        assert model.features == ((*SCORES, "feature_0", "feature_1") if path == training.model else SCORES)
        assert np.mean(model.predict(feature_matrix(model, fresh)) == fresh["label"]) > 0.85


def test_the_main_model_knows_what_is_unlike_its_training_rows(training):
    model = load_model(training.model)
    fresh = feature_matrix(model, dataset(50, seed=1))
    assert unfamiliar(model, fresh).mean() < 0.1 and unfamiliar(model, fresh + 100).all()


def test_the_report_is_self_contained_and_every_figure_is_also_a_file(training):
    page, tags = training.report.read_text(encoding="utf-8"), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    links = [value for _, attributes in tags for key, value in attributes.items() if key in ("src", "href")]
    assert all(link.startswith(("data:", "#")) for link in links)
    assert "script" not in dict(tags) and "&lt;script&gt;" in page
    embedded = {base64.b64decode(attributes["src"].split(",")[1]) for tag, attributes in tags if tag == "img"}
    files = {path.stem: path.read_bytes() for path in (training.output / "figures").iterdir()}
    assert embedded == set(files.values())
    assert {"confusion", "tsne", "scores", "tree_genetic", "tree_cart", "depth", "convergence"} < set(files)
    assert {"< 0.2?", "> 1.3?"} < set(ElementTree.fromstring(files["tree_handcrafted"]).itertext())
    assert HOSTILE in ElementTree.fromstring(files["left_out_all_causes_path"]).itertext()
    assert f"{training.metrics['extra_trees']['accuracy']:.3f}" in page


def test_the_command_with_a_students_tree(tcplab, small, tmp_path):
    (tmp_path / "tree.yaml").write_text("if: dispersion < -5\nthen: ub\nelse: rw\n")
    options = ("--tree", tmp_path / "tree.yaml", "--only", "Handcrafted, genetic", "--format", "jsonl")
    first, second = (tcplab("train", small, "-o", tmp_path / folder, *options) for folder in "ab")
    rows = {row["classifier"]: row["accuracy"] for row in map(json.loads, first.out.splitlines())}
    assert (first.status, list(rows)) == (0, ["majority", "handcrafted", "genetic"])
    assert rows["handcrafted"] == 0.25 < rows["genetic"]
    assert "report.html" in first.err and first.out == second.out
    for name in ("report.html", "metrics.json", "models/genetic.npz"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv", "-o", "out"], "absent.csv: No such file"),
        (["small.csv", "-o", "out", "--only", "extratrees"], "did you mean 'extra_trees'"),
        (["small.csv", "-o", "out", "--tree", "small.csv"], "small.csv:1: expected the keys"),
        (["small.csv", "-o", "small.csv"], "cannot make this folder"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(tcplab, small, monkeypatch, arguments, message):
    monkeypatch.chdir(small.parent)
    outcome = tcplab("train", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert re.fullmatch(f"tcplab: .*{message}.*\n", outcome.err)
    assert list(small.parent.iterdir()) == [small]


def test_two_rows_with_foreign_labels_and_an_empty_score_are_enough(tmp_path):
    rows = dataset(2)[[*SCORES, "label"]].assign(label=["Fast", "slow"], rtt=np.nan)
    metrics = train(rows, tmp_path).metrics
    assert [metrics[name]["accuracy"] for name in NAMES] == [0] * len(NAMES)
    assert list(metrics["dataset"]["labels"]) == ["fast", "slow"]


def test_a_new_classifier_and_a_new_section_take_a_module_and_a_line_each(small, tmp_path, monkeypatch):
    recipe = Recipe(
        "Boosting", lambda settings: HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=2)
    )
    monkeypatch.setitem(sys.modules, "tcplab.analysis.classifiers.boosting", SimpleNamespace(RECIPE=recipe))
    monkeypatch.setattr(job, "NAMES", (*NAMES, "boosting"))
    (tmp_path / "extra.html").write_text("<p>{{ greeting }} {{ metrics.boosting.extra }}</p>")
    section = Section("Extra", tmp_path / "extra.html", {"greeting": "a<b"}, {"boosting": {"extra": 7}})
    monkeypatch.setitem(sys.modules, "extra_section", SimpleNamespace(section=lambda study: section))
    monkeypatch.setattr(report, "SECTIONS", (*report.SECTIONS, "extra_section"))
    training = train(small, tmp_path / "out", only="boosting")
    assert training.metrics["boosting"]["accuracy"] > 0.5
    assert "<p>a&lt;b 7</p>" in training.report.read_text(encoding="utf-8")
