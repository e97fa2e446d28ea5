"""CSV files as people and spreadsheets save them, and CSV that a spreadsheet opens safely."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from .errors import InputError, suggest
from .files import read_text, replacing
from .words import count

MAX_BYTES = 500_000_000
MAX_COLUMNS = 20_000
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-")

_SEPARATORS = "\t;|,"  # the comma last, because it also occurs inside numbers and names
_ROWS_SEARCHED = 100
_END = "\n\x1f\n"  # blank lines put after the last row, which a cell holds only if its quotes never close
_FORMULA = r"[=+\-@\t]"
_MINUS = "\N{MINUS SIGN}"
_NUMBER = re.compile(rf"[-+{_MINUS}]?(\d[\d., ]*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = r"[-+]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+"


def _arrow(module: str) -> Any:
    """Arrow is loaded on first use, so that commands that only write tables do not pay for it."""
    return import_module(f"pyarrow.{module}")


def column_name(title: str) -> str:
    """`Receiver Window` and `receiver-window` both give `receiver_window`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", title).casefold()).strip("_")


def _squeezed(title: str) -> str:
    return column_name(title).replace("_", "")


@dataclass(frozen=True, eq=False)
class Table:
    """The cells of a file, as text until a column is asked for as numbers."""

    path: Path
    titles: dict[str, str]
    """Each column's name, in the file's order, and its header as typed."""
    lines: NDArray[np.int64]
    """The line of the file on which each row starts."""
    _cells: dict[str, Any]
    _commas_in_cells: bool

    @property
    def names(self) -> list[str]:
        return list(self.titles)

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return name in self.titles

    def find(self, *names: str) -> str | None:
        """The column that goes by the first of `names` that the file has, however it is spelt."""
        columns = {_squeezed(name): name for name in self.titles}
        return next((columns[key] for key in map(_squeezed, names) if key in columns), None)

    def error(self, cause: str, row: int | None = None) -> InputError:
        return InputError(cause, self.path, None if row is None else int(self.lines[row]))

    def text(self, name: str) -> list[str]:
        """A column's cells without the spaces around them, and without the guard that `write_csv` adds."""
        compute = _arrow("compute")
        cells = compute.replace_substring_regex(self._cells[name], f"^'({_FORMULA})", r"\1")
        return list(compute.utf8_normalize(cells, "NFC").to_pylist())

    def looks_numeric(self, name: str) -> bool:
        """Whether most filled cells are numbers, so that `numbers` should read it, or name the odd cell."""
        compute, cells = _arrow("compute"), self._filled(name)
        share = compute.mean(compute.match_substring_regex(cells, f"^{_NUMBER.pattern}$"))
        return bool((share.as_py() or 0) > 0.5)

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A column as finite numbers, with NaN where a cell is empty or says `NA`."""
        values = None if self._commas_in_cells else _as_floats(self._cells[name])
        if values is None:
            cells = self._with_decimal_points(name)
            values = _as_floats(cells)
            if values is None:
                raise self._odd_cell(name, _first_unreadable(cells), "is not a number")
        if np.isinf(values).any():
            raise self._odd_cell(name, int(np.isinf(values).argmax()), "is not a finite number")
        return values

    def _odd_cell(self, name: str, row: int, cause: str) -> InputError:
        cell = self._cells[name][row].as_py()
        return self.error(f"'{cell[:60]}' in the column '{self.titles[name]}' {cause}", row)

    def _filled(self, name: str) -> Any:
        compute, cells = _arrow("compute"), self._cells[name]
        return compute.if_else(compute.is_in(compute.ascii_lower(cells), _strings(MISSING)), None, cells)

    def _with_decimal_points(self, name: str) -> Any:
        compute, cells = _arrow("compute"), self._filled(name)
        if not self._commas_in_cells and _as_floats(cells) is not None:
            return cells
        cells = compute.replace_substring(compute.utf8_normalize(cells, "NFKC"), _MINUS, "-")
        marks = _decimal_marks(cells) or self._decimal_marks_anywhere
        if len(marks) != 1:
            row = compute.index(compute.match_substring(cells, ","), True).as_py()
            if row >= 0 and _NUMBER.fullmatch(cells[row].as_py()):
                raise self._odd_cell(
                    name, row, "is ambiguous; use a decimal point and no thousands separator"
                )
        decimal, grouping = (",", ". ") if marks == {","} else (".", ", ")
        grouped = compute.match_substring_regex(cells, rf"^{_THOUSANDS.format(grouping)}([{decimal}]\d*)?$")
        if compute.any(grouped).as_py():
            cells = compute.if_else(
                grouped, compute.replace_substring_regex(cells, f"[{grouping}]", ""), cells
            )
        return compute.replace_substring(cells, decimal, ".")

    @cached_property
    def _decimal_marks_anywhere(self) -> set[str]:
        return {mark for cells in self._cells.values() for mark in _decimal_marks(cells[:10_000])}


def _strings(cells: Sequence[str]) -> Any:
    return _arrow("lib").array(cells, _arrow("lib").string())


def _as_floats(cells: Any) -> NDArray[np.float64] | None:
    try:
        return np.array(cells.cast("float64").to_numpy(zero_copy_only=False))
    except _arrow("lib").ArrowInvalid:
        return None


def _first_unreadable(cells: Any) -> int:
    low, high = 0, len(cells)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if _as_floats(cells[low:middle]) is None else (middle, high)
    return low


def _decimal_marks(cells: Any) -> set[str]:
    """The marks that some cell proves to be decimal ones: `0,125` and `1,5` do, and `1,125` does not."""
    compute = _arrow("compute")
    marks = set()
    for mark, other in (".,", ",."):
        fraction = compute.match_substring_regex(
            cells, rf"^[-+]?(\d*|{_THOUSANDS.format(other + ' ')})[{mark}]\d+([eE][-+]?\d+)?$"
        )
        doubtful = compute.match_substring_regex(cells, f"^{_THOUSANDS.format(mark)}$")
        if compute.any(compute.and_not(fraction, doubtful)).as_py():
            marks.add(mark)
    return marks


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
        return bool(filled) and all(map(_NUMBER.fullmatch, filled))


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
        return max(range(len(rows)), key=lambda at: len(required & set(map(_squeezed, rows[at].cells))))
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
    for separator in _SEPARATORS:
        try:
            rows = list(islice(_rows(start, separator, path), _ROWS_SEARCHED))
        except InputError:
            if best is None and separator == _SEPARATORS[-1]:
                raise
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
            len(required & set(map(_squeezed, header.cells))),
            width > 1 and not splits_decimals,
            fitting,
        )
        if best is None or merit > best[0]:
            best = merit, separator, header
    assert best is not None
    return best[1:]


def _regular_columns(body: str, separator: str, width: int) -> list[Any] | None:
    """The quick way, for the usual file with one full row on each line."""
    has_comments = "#" in body and (body.startswith("#") or "\n#" in body)
    has_odd_quotes = '"' in body and (' "' in body or body.count('"') % 2 == 1)
    if has_comments or has_odd_quotes:
        return None
    lib, arrow_csv = _arrow("lib"), _arrow("csv")
    names = [str(index) for index in range(width)]
    try:
        table = arrow_csv.read_csv(
            lib.BufferReader(body.encode()),
            arrow_csv.ReadOptions(column_names=names, block_size=1 << 24),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, lib.string())),
        )
    except lib.ArrowInvalid:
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
            chunk.append(_strings(cells))
    return [_arrow("lib").chunked_array(chunk, "string") for chunk in chunks], np.array(lines, np.int64)


def _names(header: _Row, required: Sequence[str], path: Path) -> list[str]:
    if len(header.cells) > MAX_COLUMNS:
        raise InputError(f"more than the limit of {MAX_COLUMNS:,} columns", path, header.line)
    spelling = {_squeezed(name): name for name in required}
    names = [spelling.get(_squeezed(title), column_name(title)) for title in header.cells]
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
    path: Path, required: Sequence[str] = (), *, max_bytes: int = MAX_BYTES, pad_short_rows: bool = False
) -> Table:
    """Read a CSV file that has the `required` columns, or any columns if none are named.

    Columns without a header are named `column_1`, `column_2` and so on, and dropped if they are empty.
    A row with too few cells is an error, unless `pad_short_rows` says that the last ones are optional.
    """
    text = read_text(path, max_bytes)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise InputError(
            "not UTF-8 text; save the file as CSV UTF-8", path, text.count("\n", 0, text.index("\0")) + 1
        )
    text = re.sub(r"\Asep=.\n", "\n", text.rstrip("\n") + "\n")
    separator, header = _layout(text, set(map(_squeezed, required)), path)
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
    compute = _arrow("compute")
    cells, titles = {}, {}
    used = np.zeros(len(lines), bool)
    for number, (name, title, column) in enumerate(zip(names, header.cells, columns, strict=True), 1):
        column = compute.utf8_trim_whitespace(column)
        filled = np.asarray(compute.binary_length(column)) > 0
        if name or filled.any():
            used |= filled
            key = name or f"column_{number}"
            cells[key], titles[key] = column, title.strip() if name else key
    if not used.any():
        raise InputError("there are no rows below the header", path, header.line)
    if not used.all():
        cells = {name: column.filter(used) for name, column in cells.items()}
    return Table(path, titles, lines[used], cells, ('"' if separator == "," else ",") in body)


def safe_cell(value: object) -> object:
    """A value for a CSV file: empty if missing, and with a leading `'` if a spreadsheet would run it."""
    if isinstance(value, str):
        value = value.replace("\r\n", "\n").replace("\r", "\n")  # the csv module would not quote a lone CR
        return f"'{value}" if re.match(rf"\s*{_FORMULA}", value) and not _NUMBER.fullmatch(value) else value
    return "" if isinstance(value, float | np.floating) and value != value else value


def write_csv(destination: Path | TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write rows to a stream as they come, or to a file all at once. `None` and NaN give empty cells."""
    if isinstance(destination, Path):
        buffer = io.StringIO()
        write_csv(buffer, header, rows)
        text = buffer.getvalue()
        with replacing(destination) as draft:
            # Excel reads accents right only after a byte-order mark; plain files stay plain for scripts.
            draft.write_bytes(text.encode("ascii" if text.isascii() else "utf-8-sig", "backslashreplace"))
        return
    writer = csv.writer(destination, lineterminator="\n")
    writer.writerow(map(safe_cell, header))
    writer.writerows(map(safe_cell, row) for row in rows)
