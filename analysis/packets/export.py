"""The sequences with their labels and folds, as one Parquet file for other people's models."""

import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...collectors.sequences import FIELDS, PACKET_KINDS, VERSION
from ...core import InputError
from ...core.files import replacing, stamp
from ..training.examples import Examples
from ..training.sources import read_sources
from .corpus import Found, find, runs_of

FORMAT_VERSION = 1
_COPIED = ["run", "flow", "view", "start", "end", "label"]
_BYTES_PER_GROUP = 32_000_000


def export_sequences(
    datasets: str | PathLike[str] | Sequence[str | PathLike[str]],
    output: str | PathLike[str],
    *,
    seed: int = 0,
    values: bool = False,
) -> int:
    """Write a row for each labelled period, with a list for each field of its packets; returns how many rows.

    `fold` is that of `train` with the same datasets and `seed`. The lists hold bins, or else the `values`.
    """
    output = Path(output)
    if output.suffix.lower() != ".parquet" or output.is_dir():
        raise InputError("name a file that ends in .parquet", output)
    data = read_sources([datasets] if isinstance(datasets, str | PathLike) else datasets)
    runs_of(data)
    if output.name == "dataset.parquet" and (output.parent / "runs").is_dir():
        raise InputError("this is a dataset's own file; choose another name", output)
    examples = Examples.of(data.rows, seed)
    rows = data.rows[_COPIED].assign(period_kind=data.rows["kind"], fold=examples.folds)
    periods = pa.Table.from_pandas(rows, preserve_index=False)
    description = stamp("sequences", FORMAT_VERSION) | {
        "seed": seed,
        "tokens_version": VERSION,
        "binned": not values,
        "edges": {name: edges.tolist() for name, edges in FIELDS.items()},
        "kinds": dict(enumerate(PACKET_KINDS, 1)),
    }
    lists = [(name, pa.list_(pa.float32() if values else pa.uint8())) for name in FIELDS]
    schema = pa.schema(
        [*periods.schema, ("time", pa.list_(pa.float64())), *lists], {"tcplab": json.dumps(description)}
    )
    with replacing(output) as draft, pq.ParquetWriter(draft, schema, compression="zstd") as writer:
        group: list[pa.Table] = []
        size = 0
        for found in find(data, data.rows, binned=not values):
            group.append(pa.table([*periods.take(found.places).columns, *_lists(found)], schema=schema))
            if (size := size + group[-1].nbytes) > _BYTES_PER_GROUP:
                writer.write_table(pa.concat_tables(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.concat_tables(group))
    return len(rows)


def _lists(found: Found) -> list[pa.ListArray]:
    indices = np.concatenate([np.arange(knots[0], knots[-1]) for knots in found.passages.knots])
    offsets = np.concatenate([[0], np.cumsum(found.passages.sizes)]).astype(np.int32)
    columns = [found.times[indices], *np.ascontiguousarray(found.passages.tokens[indices].T)]
    return [pa.ListArray.from_arrays(offsets, column) for column in columns]
