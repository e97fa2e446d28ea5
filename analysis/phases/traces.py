"""Numeric traces, read from CSV or from the `.ts` files of the UCR time series archive."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from ...core import InputError
from ...core.files import read_text
from ...core.tables import MAX_BYTES, Table, read_table
from .changes import Floats

MAX_CHANNELS = 32
_LARGEST = 1e30  # the forest compares in single precision

_LABELS = ("label", "class", "type", "task", "kernel")
_NAMES = ("trace", "trace_id", "id", "run")
_CLOCKS = {"time", "timestamp", "datetime", "date", "t", "seconds", "elapsed", "sample", "index"}
_CLOCKS_IF_RISING = _CLOCKS | {"epoch", "ts", "unix", "unixtime"}
_FEWEST_TICKS = 10  # fewer values may rise by chance


@dataclass(frozen=True, eq=False)
class Trace:
    """Evenly spaced samples, as (samples, channels) or (samples,), with NaN for a missing value."""

    values: Floats
    label: str | None = None
    name: str = "trace"
    channels: tuple[str, ...] = ()
    """The channels' names, if they have any."""
    times: list[str] | None = None
    """Each sample's time, as its file spells it."""
    file: Path | None = None

    def __len__(self) -> int:
        return len(self.values)

    def error(self, cause: str) -> InputError:
        return InputError(f"the trace '{self.name}' {cause}", self.file)


Source = Trace | Path | str
Sources = Source | Iterable[Source]


def read_traces(sources: Sources, *, labelled: bool = False) -> list[Trace]:
    """The traces of files. If `labelled`, each is an example of one type, and ends where its label does."""
    traces = []
    for source in [sources] if isinstance(sources, Source) else sources:
        traces += [source] if isinstance(source, Trace) else _read_file(Path(source), labelled)
    for trace in traces:
        if labelled and trace.label is None:
            raise trace.error("has no label")
        if np.isnan(trace.values).all():
            raise trace.error("has no values")
        if np.nanmax(np.abs(trace.values)) > _LARGEST:
            raise trace.error(f"has a value beyond the limit of {_LARGEST:g}")
    return traces


def _read_file(path: Path, labelled: bool) -> list[Trace]:
    if {".pcap", ".pcapng", ".cap"} & set(map(str.lower, path.suffixes)) and path.suffix.lower() != ".csv":
        raise InputError("this is a capture; `tcplab diagnose` shows the phases of its transfers", path)
    traces = _read_archive(path, labelled) if path.suffix.lower() == ".ts" else _read_csv(path, labelled)
    return [replace(trace, file=path) for trace in traces]


def _read_csv(path: Path, labelled: bool) -> list[Trace]:
    table = read_table(path)
    label_column, name_column = table.find(*_LABELS), table.find(*_NAMES)
    if labelled and not label_column:
        raise table.error("examples need a column named 'label', with each row's type")
    clocks = [name for name in table.names if _is_clock(table, name)]
    # pandas and R write their row numbers under an empty header.
    titled = [name for name in table.names if not name.startswith("column_")] or table.names
    others = {label_column, name_column, *clocks}
    measures = [name for name in titled if name not in others]
    channels = tuple(filter(table.looks_numeric, measures))
    if not channels:
        raise table.error("no column holds measured numbers")
    values = np.column_stack([table.numbers(name) for name in channels])
    labels = _labels(table, label_column) if labelled and label_column else [None] * len(table)
    if len(measures) > MAX_CHANNELS and len(channels) > min(len(table) - 1, MAX_CHANNELS):
        # So many columns are the samples of one trace a row.
        if len(table) > len(channels) and not labelled and not name_column:
            raise table.error(
                f"{len(channels)} numeric columns are past the limit of {MAX_CHANNELS} channels"
            )
        names = table.text(name_column) if name_column else [f"line {line}" for line in table.lines]
        rows_of_values = (row[: len(row) - np.isfinite(row)[::-1].argmax(), None] for row in values)
        return list(map(Trace, rows_of_values, labels, names))

    cells = _one_spelling(table.text(name_column)) if name_column else []
    if len(set(cells)) in (0, len(table)):  # an `id` that differs in every row names rows, not traces
        cells = [""] * len(table)
    rows_by_name = defaultdict(list)
    name = path.stem
    for row, cell in enumerate(cells):
        name = cell or name  # a spreadsheet's merged cells name only their first row
        rows_by_name[name].append(row)
    times = table.text(clocks[0]) if clocks else None
    traces = []
    for name, all_rows in rows_by_name.items():
        for label, group in groupby(all_rows, key=labels.__getitem__):
            rows = list(group)
            title = name if len(rows) == len(all_rows) else f"{name}, line {table.lines[rows[0]]}"
            traces.append(Trace(values[rows], label, title, channels, times and [times[row] for row in rows]))
    return traces


def _is_clock(table: Table, name: str) -> bool:
    """`time` is one. `time_ms`, `unix_time` and the first column without a header may be; `t_inlet` is not."""
    words = name.split("_")
    if words[0] in _CLOCKS and (name in _CLOCKS or not table.looks_numeric(name)):
        return True
    if name == table.names[0] and all(other.startswith("column_") for other in table.names):
        possible = len(table.names) > 1 and len(table) >= _FEWEST_TICKS
    else:
        possible = not _CLOCKS_IF_RISING.isdisjoint(words) and not name[-1].isdigit()
    if not possible or not table.looks_numeric(name):
        return False
    steps = np.diff(table.numbers(name))
    return bool((steps > 0).sum() >= 0.9 * len(steps))


def _labels(table: Table, column: str) -> Sequence[str | None]:
    labels = table.text(column)
    if "" in labels:
        raise table.error(f"this row has nothing in the column '{table.titles[column]}'", labels.index(""))
    return _one_spelling(labels)


def _one_spelling(cells: list[str]) -> list[str]:
    """`cells`, each in the letter case in which it first appears."""
    spellings: dict[str, str] = {}
    return [spellings.setdefault(cell.casefold(), cell) for cell in cells]


def _read_archive(path: Path, labelled: bool) -> list[Trace]:
    """One trace a line: commas between its values, and colons between its channels and before its label."""
    traces = []
    has_labels = False
    for number, line in enumerate(map(str.strip, read_text(path, MAX_BYTES).splitlines()), 1):
        if line.startswith("@"):
            has_labels |= line.lower().split()[:2] == ["@classlabel", "true"]
        elif line and line[0] not in "#%":
            if labelled and not has_labels:
                raise InputError("examples need labels, and no line says '@classLabel true'", path)
            parts = line.split(":")
            label = parts.pop().strip() if has_labels else None
            try:
                values = np.array(
                    [part.replace("?", "nan").split(",") for part in parts], np.float64, ndmin=2
                )
            except ValueError:
                raise InputError("expected channels of equally many numbers", path, number) from None
            traces.append(Trace(values.T, label, f"line {number}"))
    if not traces:
        raise InputError("the file holds no trace", path)
    return traces
