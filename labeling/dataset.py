"""A dataset on disk: one row per period, as Parquet and as CSV."""

import json
from collections.abc import Iterator
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..core import SCORES, InputError
from ..core.files import check_stamp, replacing, stamp
from ..core.tables import write_csv
from .rows import Row, rows
from .runs import open_runs
from .summary import Summary

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
PARQUET, CSV = "dataset.parquet", "dataset.csv"
REFERENCE = Path(__file__).with_name("reference.parquet")

_TEXT = ("run", "scenario", "flow", "view", "kind", "label")
_LEADING = ("run", "scenario", "flow", "view", "start", "end", "kind", "label", "purity", *SCORES)
_PREFIXES = ("feature_", "param_", "truth_")
_ROWS_PER_BATCH, _BATCHES_PER_GROUP = 256, 16


def write_dataset(folder: Path, metadata: dict[str, Any]) -> Summary:
    """Gather the rows of all finished runs. It reads them twice, so that memory does not grow with them."""
    summary = Summary(folder)
    is_text = {name: name in _TEXT for name in _LEADING}
    all_ascii = True
    for run in open_runs(folder):
        own_rows = list(rows(run))
        summary.add(run, own_rows)
        for row in own_rows:
            for name, value in row.items():
                if isinstance(value, str):
                    is_text[name], all_ascii = True, all_ascii and value.isascii()
                elif name not in is_text:
                    is_text[name] = False
    names = [*_LEADING, *(name for prefix in _PREFIXES for name in is_text if name.startswith(prefix))]
    schema = pa.schema(
        [
            (name, pa.string() if is_text[name] else pa.int64() if name == "param_seed" else pa.float64())
            for name in names
        ],
        metadata={
            "tcplab": json.dumps(stamp("dataset", FORMAT_VERSION) | metadata | {"systems": summary.systems})
        },
    )
    texts = [name for name in names if is_text[name]]

    def all_rows() -> Iterator[Row]:
        for run in open_runs(folder):
            for row in rows(run):
                yield row | {name: str(row[name]) for name in texts if row.get(name) is not None}

    with (
        replacing(folder / PARQUET) as draft,
        pq.ParquetWriter(draft, schema, compression="zstd", write_page_checksum=True) as writer,
    ):
        batches = (pa.RecordBatch.from_pylist(rows, schema) for rows in _pieces(all_rows(), _ROWS_PER_BATCH))
        for group in _pieces(batches, _BATCHES_PER_GROUP):
            writer.write_table(pa.Table.from_batches(group))
    _write_as_csv(folder / PARQUET, folder / CSV, "utf-8" if all_ascii else "utf-8-sig")
    return summary


def _pieces(items: Iterator[Any], size: int) -> Iterator[list[Any]]:
    return iter(lambda: list(islice(items, size)), [])


def _write_as_csv(parquet: Path, csv: Path, encoding: str) -> None:
    """Excel reads accents right only after the mark that `utf-8-sig` writes; plain files stay plain."""
    with (
        pq.ParquetFile(parquet) as stored,
        replacing(csv) as draft,
        draft.open("w", encoding=encoding, newline="") as stream,
    ):
        groups = (stored.read_row_group(group, use_threads=False) for group in range(stored.num_row_groups))
        batches = (batch for group in groups for batch in group.to_batches(_ROWS_PER_BATCH))
        rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
        write_csv(stream, stored.schema_arrow.names, rows)


def load_dataset(source: str | PathLike[str]) -> "pd.DataFrame":
    """From a campaign's folder, its Parquet file, or the name `reference`. `attrs` has seeds and versions."""
    path = Path(source)
    if str(source) == "reference" and not (path / PARQUET).exists():
        path = REFERENCE
    elif path.is_dir():
        path /= PARQUET
    if not path.is_file():
        raise InputError("there is no such dataset; 'tcplab run' makes one", path)
    try:
        table = pq.read_table(path, page_checksum_verification=True)
        described = json.loads((table.schema.metadata or {}).get(b"tcplab", b"null"))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"this dataset is damaged: {str(error).rpartition(': ')[2]}", path) from None
    frame: pd.DataFrame = table.to_pandas()
    if described is not None:  # a table that pandas has filtered and saved again has none
        frame.attrs.update(check_stamp(described, "dataset", FORMAT_VERSION, path))
    return frame
