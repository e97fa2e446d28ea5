import json
import os
from contextlib import chdir

import numpy as np
import pandas as pd
import psutil
import pytest

from tcplab.analysis.models import feature_matrix, load_model
from tcplab.analysis.sites.learn import learn_across_sites
from tcplab.analysis.sites.synthetic import snp_sites
from tcplab.core import SCORES, InputError, TcplabError

distributed = pytest.importorskip("distributed")
from tcplab.analysis.sites import cluster  # noqa: E402

SITES, _ = snp_sites(5, 300, 20)


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"site{index}.csv" for index in range(len(SITES))]
    for rows, path in zip(SITES, paths, strict=True):
        rows.to_csv(path, index=False)
    return paths


def test_json_has_the_tree_and_the_bytes_of_the_python_call(tcplab, files):
    outcome = tcplab("sites", *files, "--fan-out", 2, "--criterion", "Information Gain", "--format", "jsonl")
    expected = learn_across_sites(SITES, fan_out=2, criterion="entropy")
    printed = json.loads(outcome.out)
    assert (printed["tree"], printed["bytes"]) == (expected.tree, expected.bytes)
    assert [level["links"] for level in printed["levels"]] == [5, 2, 1]


def test_the_tree_is_saved_tested_and_updated(tcplab, files, tmp_path):
    out = tmp_path / "out"
    first = tcplab("sites", *files[:4], "-o", out, "--max-depth", 3, "--test", files[4])
    assert "of 300 test rows" in first.out and "<svg" in (out / "tree.svg").read_text()
    SITES[4][:50].to_csv(files[0], mode="a", header=False, index=False)
    second = tcplab("sites", *files[:4], "-o", out, "--max-depth", 3, "--update", "--format", "jsonl")
    assert "afresh" not in second.err
    assert json.loads(second.out)["tree"] == learn_across_sites([*SITES[:4], SITES[4][:50]], max_depth=3).tree
    model = load_model(out / "model.npz")
    assert np.mean(model.predict(feature_matrix(model, SITES[4])) == SITES[4]["label"].astype(str)) > 0.8
    (out / "state.json").write_text(
        (out / "state.json").read_text().replace('"content": "', '"content": "AAAA')
    )
    assert "state is damaged" in tcplab("sites", *files, "-o", out, "--update").err


def test_files_as_spreadsheets_save_them_and_an_empty_site(tcplab, tmp_path):
    (tmp_path / "a.csv").write_text("Size,Colour,label\n1.5,red,1\n2.5,blue,0\n3.5,red,\n")
    (tmp_path / "b.csv").write_text("Our lab\n\nLabel;colour;SIZE\n1,0;red;2,5\n0,0;blue;1,5\n")
    (tmp_path / "c.csv").write_text("size,colour,label\n")
    outcome = tcplab("sites", *sorted(tmp_path.glob("*.csv")))
    assert outcome.out.startswith("Colour is blue? (gain 0.500, 4 rows)\n  yes: 0 (2 of 2 rows)\n")
    assert "a.csv: left out 1 row" in outcome.err and "c.csv: this site has no labelled rows" in outcome.err


@pytest.mark.parametrize("window", ["receiver_window", "ReceiverWindow"])
def test_a_dataset_offers_only_its_scores_features_and_pure_rows(window):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.random((100, 6)), columns=[*SCORES, "feature_x"])
    rows["label"] = np.where(rows["feature_x"] + random.random(100) > 1, "RW", "ub")
    rows = rows.assign(run="r", truth_cause=rows["label"], purity=[0.5] * 10 + [1] * 90)
    result = learn_across_sites([rows.rename(columns={"receiver_window": window})])
    assert result.sites[0][1:] == (90, 10) and result.model.classes == ("rw", "ub")
    assert set(result.model.features) <= {*SCORES, "feature_x"}


def test_a_dataset_and_its_own_file_are_one_site(tmp_path):
    SITES[0].to_parquet(tmp_path / "dataset.parquet")
    with pytest.raises(InputError, match="given twice"):
        learn_across_sites([tmp_path, tmp_path / "dataset.parquet"])


def test_an_unseen_category_does_not_follow_the_missing_ones():
    rows = pd.DataFrame({"colour": ["red", None, "blue", "green"], "label": ["a", "a", "b", "b"]})
    result = learn_across_sites([rows], max_depth=1)
    assert (result.tree["category"], result.tree["missing"]) == ("red", "left")
    assert result.evaluate(pd.DataFrame({"colour": ["pink", None], "label": ["b", "a"]})).accuracy == 1


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (["absent.csv"], "absent.csv: no such file"),
        (["site0.csv"], "given twice"),
        (["odd.csv"], "odd.csv:3: '1x' in the column 'a' is not a number"),
        (["--criterion", "ginni"], "did you mean 'gini'"),
        (["--min-gain", "nan"], "minimum gain"),
        (["--fan-out", "1"], "at least 2"),
        (["--update"], "needs -o DIR"),
    ],
)
def test_bad_input_gets_one_message(tcplab, files, tmp_path, extra, message):
    (tmp_path / "odd.csv").write_text("a,label\n1,p\n1x,q\n2,p\n")
    with chdir(tmp_path):
        outcome = tcplab("sites", files[0], *extra)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err


def test_the_local_cluster_listens_on_loopback_only(files):
    with cluster.connect(files, None):
        listening = {each.laddr.ip for each in psutil.Process().net_connections() if each.status == "LISTEN"}
    assert listening <= {"127.0.0.1"}


def test_workers_read_their_own_files_and_a_lost_one_is_replaced_or_named(tmp_path, monkeypatch):
    """Three processes, each in a folder of its own. The third has a copy of the first one's file."""
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        distributed.LocalCluster(n_workers=3, threads_per_worker=1, silence_logs=50, **options) as machines,
        distributed.Client(machines, set_as_default=False) as client,
    ):
        addresses = sorted(client.nthreads())
        for index, (address, rows) in enumerate(zip(addresses, [SITES[0], SITES[1], SITES[0]], strict=True)):
            (folder := tmp_path / str(index)).mkdir()
            rows.to_csv(folder / "own.csv", index=False)
            client.run(os.chdir, folder, workers=[address])
        expected = learn_across_sites(SITES[:2], layout=[[0, 1]], max_depth=2)

        def learn():
            return learn_across_sites(
                ["own.csv"], layout=[[0, 1]], max_depth=2, cluster=machines.scheduler_address
            )

        result = learn()
        assert (result.tree, result.levels) == (expected.tree, expected.levels)
        SITES[2].to_csv(tmp_path / "1" / "rare.csv", index=False)
        assert len(learn_across_sites(["rare.csv"], cluster=machines.scheduler_address).idle_workers) == 2
        with pytest.raises(InputError, match="no such file or dataset on any worker"):
            learn_across_sites(["other.csv"], cluster=machines.scheduler_address)

        exchange, processes = cluster.Cluster.exchange, client.run(os.getpid)

        def losing(address):
            calls = iter(range(1000))

            def wrapper(*arguments):
                if next(calls) == 4:
                    psutil.Process(processes[address]).kill()
                return exchange(*arguments)

            return wrapper

        # The first worker holds a site and the hub.
        monkeypatch.setattr(cluster.Cluster, "exchange", losing(addresses[0]))
        result = learn()
        assert result.retries and result.tree == expected.tree

        monkeypatch.setattr(cluster.Cluster, "exchange", losing(addresses[2]))
        monkeypatch.setattr(cluster, "PATIENCE", 1.0)
        with pytest.raises(TcplabError, match=r"lost own\.csv on \d, and no worker"):
            learn()
