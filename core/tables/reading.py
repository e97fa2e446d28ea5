"""Finding the separator, the header and the rows of a CSV file."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow
import pyarrow.csv
from numpy.typing import NDArray
from pyarrow import compute

from ..errors import InputError, suggest
from ..files import read_text
from ..words import count
from .spelling import MISSING, NUMBER, column_name, squeezed
from .table import Table

MAX_BYTES = 500_000_000
MAX_COLUMNS = 20_000
_SEPARATORS = "\t;|,"  # the comma last, because it also occurs inside numbers and names
_ROWS_SEARCHED = 100
_END = "\n\x1f\n"  # blank lines put after the last row, which a cell holds only if its quotes never close


class _Row(NamedTuple):
    line: int
    next_line: int
    cells: list[str]

    @property
    def extent(self) -> int:
        """The number of cells up to the last filled one."""
        return next((end for end in range(len(self.cells), 0, -1) if self.cells[end - 1].strip()), 0)

    @property
    def is_numeric(self) -> bool:
        filled = [cell for cell in map(str.strip, self.cells) if cell.lower() not in MISSING]
        return bool(filled) and all(map(NUMBER.fullmatch, filled))


def _rows(text: str, separator: str, path: Path, first_line: int = 1) -> Iterator[_Row]:
    """The rows that hold something."""
    lines = (match[0] for match in re.finditer(r"[^\n]*\n", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield _Row(line, first_line + reader.line_num, cells)
            line = first_line + reader.line_num
    except csv.Error:
        raise InputError(
            "a cell here does not end; is a closing quotation mark missing?", path, line
        ) from None


def _header_index(rows: list[_Row], required: set[str]) -> int:
    if required:
        found = []
        for row in rows:
            found.append(len(required & set(map(squeezed, row.cells))))
            if found[-1] == len(required):
                break
        return found.index(max(found))
    usual = Counter(row.extent for row in reversed(rows)).most_common(1)[0][0]
    if usual == 1 and len(rows[-1].cells) == 1:
        return max(0, next((at for at, row in enumerate(rows) if row.is_numeric), 0) - 1)
    return next(at for at, row in enumerate(rows) if row.extent >= usual and not _is_comment(row, usual))


def _is_comment(row: _Row, width: int) -> bool:
    return row.cells[0].startswith("#") and (row.extent < width or (width == 1 and row.cells[0][:2] == "# "))


def _layout(text: str, required: set[str], path: Path) -> tuple[str, _Row]:
    """The separator under which the file's start looks most like a table, and the header under it."""
    best = None
    start = text[: text.find("\n", 1_000_000) + 1 or None]
    # One separator that the file lacks stands for all such: each would give a single column.
    absent = [separator for separator in _SEPARATORS if separator not in start][1:]
    for separator in (separator for separator in _SEPARATORS if separator not in absent):
        try:
            rows = list(islice(_rows(start, separator, path), _ROWS_SEARCHED))
        except InputError as error:
            failure = error
            continue
        if not rows:
            raise InputError("the file is empty", path)
        at = _header_index(rows, required)
        header, width = rows[at], len(rows[at].cells)
        # One title above `1,5` and `2,25` is a column of decimal commas, not two columns without a header.
        splits_decimals = (
            separator == ","
            and at > 0
            and width == 2
            and all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(row.cells)) for row in rows[at:])
        )
        fitting = sum(len(row.cells) == width for row in rows[at:]) / len(rows)
        merit = (
            len(required & set(map(squeezed, header.cells))),
            width > 1 and not splits_decimals,
            fitting,
        )
        if best is None or merit > best[0]:
            best = merit, separator, header
    if best is None:
        raise failure
    return best[1:]


def _regular_columns(body: str, separator: str, width: int) -> list[Any] | None:
    """The quick way, for the usual file with one full row on each line."""
    has_comments = "#" in body and (body.startswith("#") or "\n#" in body)
    has_odd_quotes = '"' in body and (' "' in body or body.count('"') % 2 == 1)
    if has_comments or has_odd_quotes:
        return None
    names = [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pyarrow.BufferReader(body.encode()),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values='"' in body
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.string()), check_utf8=False),
        )
    except pyarrow.ArrowInvalid:
        return None
    return table.columns if table.num_rows == body.count("\n") else None


def _irregular_columns(
    rows: Iterator[_Row], header: _Row, pad_short_rows: bool, path: Path
) -> tuple[list[Any], NDArray[np.int64]]:
    width, least = len(header.cells), header.extent
    chunks: list[list[Any]] = [[] for _ in range(width)]
    lines = []
    while batch := list(islice(rows, 1 + 200_000 // width)):
        kept = []
        for row in batch:
            if _is_comment(row, least):
                continue
            if row.cells[-1].endswith(_END):
                raise InputError("a quotation mark opens here and never closes", path, row.line)
            found = len(row.cells)
            if (found > width and row.extent > width) or (found < least and not pad_short_rows):
                cause = f"{count(found, 'cell')} here, but the header on line {header.line} has {least}"
                raise InputError(cause, path, row.line)
            kept.append(row.cells if found == width else (row.cells + [""] * width)[:width])
            lines.append(row.line)
        for chunk, cells in zip(chunks, zip(*kept, strict=True), strict=False):
            chunk.append(pyarrow.array(cells, "string"))
    return [pyarrow.chunked_array(chunk, "string") for chunk in chunks], np.array(lines, np.int64)


def _names(header: _Row, required: Sequence[str], path: Path) -> list[str]:
    if len(header.cells) > MAX_COLUMNS:
        raise InputError(f"more than the limit of {MAX_COLUMNS:,} columns", path, header.line)
    spelling = {squeezed(name): name for name in required}
    names = [spelling.get(squeezed(title), column_name(title)) for title in header.cells]
    for name, times in Counter(filter(None, names)).items():
        if times > 1:
            raise InputError(f"the column '{name}' appears {times} times; keep one", path, header.line)
    if absent := [name for name in required if name not in names]:
        others = [name[:40] for name in names if name and name not in required]
        near = suggest(absent[0], others).removeprefix("did you mean ")
        hint = f"; is it {near}" if near.endswith("?") else ""
        cause = f"no column is named '{absent[0]}' (needed: {', '.join(required)}){hint}"
        raise InputError(cause, path, header.line)
    return names


def read_table(
    path: Path,
    required: Sequence[str] = (),
    *,
    max_bytes: int = MAX_BYTES,
    pad_short_rows: bool = False,
    allow_empty: bool = False,
) -> Table:
    """Read a CSV file that has the `required` columns, or any columns if none are named.

    Columns without a header are named `column_1`, `column_2` and so on, and dropped if they are empty.
    A row with too few cells is an error, unless `pad_short_rows` says that the last ones are optional.
    So is a header with no rows, unless `allow_empty`.
    """
    text = read_text(path, max_bytes)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise InputError(
            "not UTF-8 text; save the file as CSV UTF-8", path, text.count("\n", 0, text.index("\0")) + 1
        )
    text = re.sub(r"\Asep=.\n", "\n", text.rstrip("\n") + "\n")
    separator, header = _layout(text, set(map(squeezed, required)), path)
    titled = bool(required) or not header.is_numeric
    names = _names(header if titled else header._replace(cells=[""] * len(header.cells)), required, path)
    first_line = header.next_line if titled else header.line
    body = text.split("\n", first_line - 1)[-1]
    del text

    columns = _regular_columns(body, separator, len(names))
    if columns is None:
        rows = _rows(body + _END, separator, path, first_line)
        columns, lines = _irregular_columns(rows, header, pad_short_rows, path)
    else:
        lines = np.arange(len(columns[0]), dtype=np.int64) + first_line
    cells, titles = {}, {}
    used = np.zeros(len(lines), bool)
    for number, (name, title, column) in enumerate(zip(names, header.cells, columns, strict=True), 1):
        column = compute.utf8_trim_whitespace(column)
        filled = np.asarray(compute.binary_length(column)) > 0
        if name or filled.any():
            used |= filled
            key = name or f"column_{number}"
            cells[key], titles[key] = column, title.strip() if name else key
    if not used.any() and not allow_empty:
        raise InputError("there are no rows below the header", path, header.line)
    if not used.all():
        cells = {name: column.filter(used) for name, column in cells.items()}
    return Table(path, titles, lines[used], cells, ('"' if separator == "," else ",") in body)
