import json
import shlex
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from packets.simulated import CAUSES, tokens_of, transfer, write_capture
from sklearn.metrics import f1_score

from tcplab.analysis import load_model, train
from tcplab.analysis.packets import MODELS
from tcplab.analysis.packets.corpus import labelled_passages
from tcplab.analysis.training.examples import Examples
from tcplab.analysis.training.sources import read_sources
from tcplab.collectors.sequences import FIELDS
from tcplab.core import InputError

torch = pytest.importorskip("torch")

from tcplab.analysis.packets import learning, section  # noqa: E402
from tcplab.analysis.packets.learning import Schedule, fit, pretrain, shares, weights_of  # noqa: E402
from tcplab.workflows import study_packets  # noqa: E402
from tcplab.workflows.packets import study, trials  # noqa: E402


@pytest.fixture(scope="module")
def material(campaign):
    data = read_sources([campaign])
    return labelled_passages(data, data.rows), np.array([CAUSES.index(name) for name in data.rows["label"]])


@pytest.fixture(scope="module")
def trained(campaign, tmp_path_factory):
    """A real training, though a brief one in two folds; and the passages that each pre-training saw."""
    folder, seen = tmp_path_factory.mktemp("trained"), []
    (folder / "own").mkdir()
    write_capture(folder / "own" / "Mine.PCAP", transfer("ub", 99))
    (folder / "own" / "notes.txt").write_text("no capture")
    (folder / "own" / "empty.pcap").touch()

    def spy(passages, held_out, *rest):
        seen.append((set(passages.knots[:, 0]), set(held_out.knots[:, 0])))
        return pretrain(passages, held_out, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tcplab.analysis.training.examples.FOLDS", 2)
        patch.setattr(Schedule, "for_rows", lambda count: Schedule(1, 50, batch=12))
        patch.setattr(learning, "_BLOCKS_A_STEP", 32)
        patch.setattr(section, "pretrain", spy)
        options = {"only": "cart", "packets": True, "unlabelled": [folder / "own"], "jobs": 1}
        return train(campaign, folder / "report", **options), seen


def test_all_four_models_learn_and_are_reported(trained):
    training, _ = trained
    page = training.report.read_text()
    for name in MODELS:
        assert training.metrics[name]["macro_f1"] >= 0.8
        assert training.metrics[name]["rows"] == training.metrics["cart"]["rows"] == 40
        assert training.metrics[name]["parameters"] < 100_000
        assert name in page and name in [row["classifier"] for row in training.summary]
    masking = training.metrics["packets"]["masking"]
    assert masking["loss"] < 0.8 * masking["frequency_loss"]


def test_pretraining_sees_own_captures_and_no_test_run(trained):
    training, seen = trained
    assert training.metrics["packets"]["unlabelled_flows"] == 1
    assert any("empty.pcap: this file is empty" in note for note in training.metrics["dataset"]["notes"])
    for used, held_out in seen[:-1]:
        assert (len(used), len(held_out)) == (21, 20) and not used & held_out


@pytest.mark.parametrize("name", MODELS)
def test_diagnose_takes_a_stored_model(trained, tcplab, tmp_path, name):
    model = trained[0].output / "models" / f"{name}.npz"
    with np.load(model, allow_pickle=False) as stored:
        assert all(stored[key].dtype != object for key in stored)
    for cause in ("rw", "ub"):
        capture = write_capture(tmp_path / "new.pcap", transfer(cause, 1000))
        done = tcplab("diagnose", capture, "--model", model, "--format", "jsonl")
        assert done.status == 0, done.err
        assert json.loads(done.out)["cause"] == cause


def test_damaged_models_and_wrong_input_are_refused(trained, tmp_path):
    path = trained[0].output / "models" / "pert_concat.npz"
    with zipfile.ZipFile(path) as whole, zipfile.ZipFile(tmp_path / "part.npz", "w") as part:
        for name in whole.namelist()[1:]:
            part.writestr(name, whole.read(name))
    with pytest.raises(InputError, match=r"part\.npz: this model is damaged: its weights"):
        load_model(tmp_path / "part.npz")
    model = load_model(path)
    with pytest.raises(ValueError, match="not numbers"):
        replace(model, extras={name: array * np.nan for name, array in model.extras.items()})
    for wrong in (np.zeros((3, 5)), np.full((1, 1, 64, len(FIELDS)), 99)):
        with pytest.raises(InputError, match="windows of 64 tokens"):
            model.predict_proba(wrong)
    assert model.predict_proba(np.zeros((0, 16, 64, len(FIELDS)), np.uint8)).shape == (0, 4)


def test_shuffled_labels_give_chance(material):
    passages, labels = material

    def held_out_f1(labels, seed):
        network = fit("hast_concat", passages.subset(slice(20)), labels[:20], 4, Schedule(1, 50, 12), seed)
        answers = shares(network, passages.subset(slice(20, None)).spread(4)).argmax(axis=1)
        return f1_score(labels[20:], answers, average="macro")

    assert held_out_f1(labels, 0) >= 0.8
    assert (
        np.mean([held_out_f1(np.random.default_rng(seed).permutation(labels), seed) for seed in range(5)])
        <= 0.35
    )


def test_the_same_seed_gives_the_same_weights_and_spares_the_callers_state(material):
    passages, labels = material

    def weights(seed):
        encoder, _ = pretrain(passages, passages, 2, seed)
        network = fit("pert_lstm", passages, labels, 4, Schedule(1, 3), seed, encoder)
        return b"".join(array.tobytes() for array in weights_of(network).values())

    first, threads = weights(1), torch.get_num_threads()
    state = torch.manual_seed(7).get_state()
    assert first == weights(1) != weights(2)
    assert torch.equal(state, torch.get_rng_state()) and torch.get_num_threads() == threads


def test_the_study_draws_its_figures_and_resumes(campaign, tmp_path, monkeypatch):
    monkeypatch.setattr(Schedule, "for_rows", lambda count: Schedule(2, 1, batch=4))
    first = study_packets(campaign, tmp_path, folds=1, jobs=1)
    points = pd.DataFrame(first.results).groupby("study")["x"].unique().map(tuple).to_dict()
    assert points == {"packets": trials.LENGTHS, "epochs": (1, 2), "labels": trials.RUNS_OF_A_CAUSE}
    assert {path.name for path in tmp_path.glob("*.svg")} == {"packets.svg", "epochs.svg", "labels.svg"}
    assert first.report.read_text().count("<img") == 3

    repeated = []
    monkeypatch.setattr(
        study, "run_trial", lambda *given: repeated.append(given[0].name) or trials.run_trial(*given)
    )
    next(tmp_path.glob("parts/*/epochs-pert_lstm-0-0.json")).unlink()
    assert study_packets(campaign, tmp_path, folds=1, jobs=1).results == first.results
    assert repeated == ["epochs-pert_lstm-0-0"]


@pytest.mark.parametrize("values", [False, True])
def test_the_export_has_each_periods_tokens_label_and_fold(campaign, tcplab, tmp_path, values):
    done = tcplab(
        "packets", "export", campaign, "-o", tmp_path / "a.parquet", "--seed", 3, *["--values"] * values
    )
    assert done.status == 0, done.err
    table, rows = pd.read_parquet(tmp_path / "a.parquet"), read_sources([campaign]).rows
    assert table[["run", "label"]].values.tolist() == rows[["run", "label"]].values.tolist()
    assert table["fold"].tolist() == Examples.of(rows, 3).folds.tolist()
    row = table.iloc[7]
    tokens = tokens_of(campaign / "runs" / row["run"] / "sender.pcap.gz", binned=not values)
    # The period begins at the moment of the SYN-ACK.
    np.testing.assert_array_equal(np.column_stack(row[list(FIELDS)]), tokens[1 : 1 + len(row["time"])])
    assert row["start"] == row["time"][0] and row["end"] - 0.1 < row["time"][-1] <= row["end"]
    assert (
        json.loads(pq.read_schema(tmp_path / "a.parquet").metadata[b"tcplab"])["edges"].keys()
        == FIELDS.keys()
    )


def test_bad_input_gets_one_message_before_any_work(campaign, tcplab, tmp_path):
    bare = shutil.copytree(campaign, tmp_path / "bare")
    (bare / "runs" / "run-005" / "sender.pcap.gz").unlink()
    pd.read_parquet(campaign / "dataset.parquet").to_csv(tmp_path / "scores.csv")
    (tmp_path / "empty").mkdir()
    out, training = tmp_path / "out", ("train", campaign, "--packets", "-o", tmp_path / "out")
    for arguments, message in {
        ("train", bare, "--packets", "-o", out): "no capture is left of 1 run, such as 'run-005'",
        ("train", tmp_path / "scores.csv", "--packets", "-o", out): "scores.csv: this dataset has no runs",
        (*training, "--unlabelled", tmp_path / "empty"): "empty: no TCP flow with data",
        (*training, "--unlabelled", tmp_path / "scores.csv"): "scores.csv",
        ("packets", "study", bare, "-o", out): "run-005",
        ("packets", "export", campaign, "-o", tmp_path / "a.csv"): "ends in .parquet",
        ("packets", "export", campaign, "-o", campaign / "dataset.parquet"): "dataset's own file",
    }.items():
        done = tcplab(*arguments)
        assert (done.status, done.err.count("\n")) == (2, 1) and message in done.err, done.err
    assert not out.exists()


def test_without_pytorch_one_line_says_what_to_install(trained, tmp_path):
    model = trained[0].output / "models" / "hast_lstm.npz"
    capture = write_capture(tmp_path / "a.pcap", transfer("ub", 0))
    program = "import sys; sys.modules['torch'] = None; from tcplab.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, "diagnose", capture, "--model", model], capture_output=True, text=True
    )
    advice = f"install it with: {shlex.quote(sys.executable)} -m pip install torch"
    assert done.stderr == f"tcplab: the packet models need PyTorch; {advice}\n"
