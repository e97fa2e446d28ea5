"""A dataset as format 1 stored it: one run with three capture points. It must keep opening."""

import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

from tcplab.core import InputError
from tcplab.labeling import load_dataset, open_runs, relabel

FIRST_FORMAT = Path(__file__).with_name("format-1")


@pytest.fixture
def dataset(tmp_path):
    return shutil.copytree(FIRST_FORMAT, tmp_path / "dataset")


def test_the_first_format_opens():
    rows, (run,) = load_dataset(FIRST_FORMAT), open_runs(FIRST_FORMAT)
    assert rows.attrs["format_version"] == run.record["format_version"] == 1
    assert rows.query("view == 'sender'")["label"].tolist() == ["sb"]
    assert set(run.tcp_info["flow"]) == set(run.drops["flow"]) == {"download", "rival"}
    assert run.queues["served_download"].max() > 0


def test_relabel_keeps_the_rows_of_a_capture_that_was_deleted(dataset):
    relabel(dataset)
    before = load_dataset(dataset)
    assert set(before["view"]) == {"sender", "middle", "receiver"}
    next(open_runs(dataset)).captures["middle"].unlink()
    relabel(dataset)
    pd.testing.assert_frame_equal(load_dataset(dataset), before)


def test_relabel_keeps_the_tables_when_all_runs_are_gone(dataset):
    shutil.rmtree(next(open_runs(dataset)).folder)
    with pytest.raises(InputError, match="no finished run"):
        relabel(dataset)
    pd.testing.assert_frame_equal(load_dataset(dataset), load_dataset(FIRST_FORMAT))


def test_a_record_that_lacks_a_key_is_named(dataset):
    (next(open_runs(dataset)).folder / "run.json").write_text('{"format": "tcplab run", "format_version": 1}')
    with pytest.raises(InputError, match=r"run\.json: this run is damaged: it lacks"):
        relabel(dataset)


def test_one_changed_bit_in_a_score_is_noticed(dataset):
    relabel(dataset)
    file = dataset / "dataset.parquet"
    place = pq.read_schema(file).names.index("rtt")
    content = bytearray(file.read_bytes())
    content[pq.read_metadata(file).row_group(0).column(place).data_page_offset - 1] ^= 1
    file.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        load_dataset(dataset)


def test_a_capture_that_is_cut_short_does_not_replace_its_rows(dataset):
    capture = next(open_runs(dataset)).captures["sender"]
    capture.write_bytes(capture.read_bytes()[:-1000])
    with pytest.raises(InputError, match=r"sender\.pcap\.gz: this capture is damaged"):
        relabel(dataset)
    pd.testing.assert_frame_equal(load_dataset(dataset), load_dataset(FIRST_FORMAT))
