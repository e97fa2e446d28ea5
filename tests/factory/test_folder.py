"""A dataset's folder: what may be added to it, and what can be computed again."""

import json
import shutil
import tracemalloc

import pandas as pd
import pytest
from factory.support import assert_complete, finished, tiny, whole_runs

from tcplab.labeling import load_dataset, relabel
from tcplab.scenarios import run
from tcplab.workflows.bench.storage import multiply

pytestmark = pytest.mark.emulation


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def spoil(dataset):
    for folder in finished(dataset):
        stored = json.loads((folder / "rows.json").read_text())
        for period in stored["periods"]:
            period["labels"]["label"], period["values"]["retransmission"] = "spoilt", 99.0
        (folder / "rows.json").write_text(json.dumps(stored))


@pytest.mark.parametrize(
    "change", [{"rate": "3 Mbit/s"}, {"seed": 5}, {"name": "Tiny"}, {"vary": {"topology.mtu": 900}}]
)
def test_a_changed_scenario_is_refused(tcplab, dataset, tmp_path, change):
    before = files(dataset)
    outcome = tcplab("run", tiny(tmp_path, runs=3, **change), "-o", dataset)
    assert outcome.status == 2 and "before a change" in outcome.err
    assert files(dataset) == before


def test_a_new_description_or_fewer_runs_change_nothing(dataset, tmp_path):
    before = files(dataset)
    run(tiny(tmp_path, runs=1, description="New words."), dataset)
    assert files(dataset) == before


def test_more_runs_are_added_and_a_half_deleted_one_is_replaced(tcplab, dataset, tmp_path):
    before = whole_runs(dataset)
    (finished(dataset)[1] / "run.json").unlink()
    assert tcplab("run", tiny(tmp_path, runs=3), "-o", dataset, "--no-captures").status == 0
    assert [len(list(folder.glob("*.pcap*"))) for folder in finished(dataset)] == [1, 0, 0]
    assert json.loads((finished(dataset)[0] / "run.json").read_text())["started"] == before[0]
    assert load_dataset(dataset).dropna(subset="retransmission")["run"].nunique() == 3


@pytest.mark.parametrize("name", ["dataset.csv", "dataset.json", "runs"])
def test_somebody_elses_files_are_not_overwritten(tcplab, tmp_path, name):
    (tmp_path / name).write_text("{}")
    assert tcplab("run", tiny(tmp_path), "-o", tmp_path).status == 2
    assert (tmp_path / name).read_text() == "{}"


def test_relabel_computes_scores_and_labels_again(tcplab, dataset):
    before = load_dataset(dataset)
    spoil(dataset)
    assert tcplab("relabel", dataset).status == 0
    pd.testing.assert_frame_equal(load_dataset(dataset), before)
    assert_complete(dataset, 2)


def test_without_captures_the_scores_stay_and_labels_are_computed_again(tcplab, dataset):
    before = load_dataset(dataset)
    assert tcplab("relabel", dataset, "--no-captures").status == 0
    assert not list(dataset.rglob("*.pcap*"))
    pd.testing.assert_frame_equal(load_dataset(dataset), before)
    spoil(dataset)
    relabel(dataset)
    pd.testing.assert_frame_equal(load_dataset(dataset), before.assign(retransmission=99.0))


def test_an_interrupted_relabel_is_finished_before_the_next_tables(dataset, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = load_dataset(dataset)
    spoil(dataset)
    with pytest.raises(KeyboardInterrupt):
        relabel(dataset, interrupt)
    run(tiny(tmp_path), dataset)
    pd.testing.assert_frame_equal(load_dataset(dataset), before)


@pytest.mark.parametrize("name", ["run.json", "counters.npz", "sender.pcap.gz"])
def test_relabel_names_a_damaged_file_and_keeps_the_tables(tcplab, dataset, name):
    tables, file = (dataset / "dataset.parquet").read_bytes(), finished(dataset)[1] / name
    file.write_bytes(file.read_bytes()[:9])
    outcome = tcplab("relabel", dataset)
    assert outcome.status == 2 and str(file) in outcome.err
    assert (dataset / "dataset.parquet").read_bytes() == tables


def test_the_csv_holds_what_the_parquet_file_holds(dataset):
    table, text = load_dataset(dataset), pd.read_csv(dataset / "dataset.csv")
    numbers = list(table.select_dtypes("number"))
    assert list(text) == list(table)
    pd.testing.assert_frame_equal(text[numbers], table[numbers], check_dtype=False)
    assert table.attrs["format_version"] == 1 and table.attrs["systems"][0]["kernel"]


def test_memory_does_not_hold_the_rows_of_all_runs(dataset, tmp_path):
    def peak(runs):
        multiply(dataset, runs)
        tracemalloc.start()
        try:
            assert run(tiny(tmp_path, runs=1), dataset).scenarios["tiny"].runs == runs
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    few, many = peak(520), peak(1040)
    assert (many - few) / 520 < 1000  # a run's path is remembered, and its row would take ten times that
    shutil.rmtree(dataset)
