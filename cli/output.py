"""Rows on standard output, as a table for people or as CSV or JSON lines for programs."""

import csv
import json
import math
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

import typer

from ..core import words

Row = Mapping[str, Any]

# A table's columns are sized on this many rows at a time, so that a long one streams.
_TABLE_PAGE = 10_000
_ERASE_LINE = "\r\x1b[K"


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"


FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="A table for people, or CSV or JSON lines.")
]


def print_rows(rows: Iterable[Row], format: Format, columns: Sequence[str] | None = None) -> None:
    """Print `rows` as they come. `columns` defaults to the first row's keys; JSON lines keep every key.

    None and NaN are printed as `-` in a table, as nothing in CSV, and as `null` in JSON.
    """
    if format is Format.JSONL:
        sys.stdout.writelines(_json_line(row) for row in rows)
    else:
        rows = iter(rows)
        first = list(islice(rows, 1))
        names = list(columns or (first[0] if first else ()))
        cells = ([_plain(row.get(name)) for name in names] for row in chain(first, rows))
        if names:
            (_print_csv if format is Format.CSV else _print_table)(names, cells)
    sys.stdout.flush()


def printable(text: str) -> str:
    """`text` with its control characters spelled out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def note(message: str) -> None:
    """Tell the user something, on standard error."""
    print(f"{_ERASE_LINE if sys.stderr.isatty() else ''}tcplab: {printable(message)}", file=sys.stderr)


@contextmanager
def reading_progress(name: str) -> Iterator[Callable[[int, int | None], None]]:
    """A `progress` function for reading a capture. It keeps silent unless the read is a long one."""
    terminal = sys.stderr.isatty()
    first, interval = (1.0, 0.2) if terminal else (10.0, 10.0)
    started = time.monotonic()
    due = started + first

    def show(done: int, total: int | None) -> None:
        nonlocal due
        if (now := time.monotonic()) < due:
            return
        due = now + interval
        text = f"read {words.size(done)}"
        if total and done:
            text += f" of {words.size(total)}, {max(total / done - 1, 0) * (now - started):.0f} s left"
        text = f"tcplab: {printable(Path(name).name)[:36]}: {text}"
        # The cursor goes back to the line's start, so that rows printed meanwhile cover the text.
        print(f"{_ERASE_LINE}{text}\r" if terminal else f"{text}\n", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if terminal and due > started + first:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)


def _plain(value: Any) -> Any:
    """`value` in Python's own types, with None for numbers that JSON lacks."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return _plain(value.tolist()) if hasattr(value, "tolist") else str(value)


_encode = json.JSONEncoder(allow_nan=False, check_circular=False, default=_plain).encode


def _json_line(row: Row) -> str:
    try:
        return _encode(row) + "\n"
    except ValueError:
        return _encode(_plain(row)) + "\n"


def _spreadsheet_cell(value: Any) -> Any:
    if isinstance(value, list):
        value = " ".join(map(str, value))
    if not isinstance(value, str):
        return value
    text = printable(value)
    # A spreadsheet would run such text as a formula. A lone dash names standard input.
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) and text != "-" else text


def _print_csv(names: list[str], rows: Iterable[list[Any]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows(map(_spreadsheet_cell, row) for row in chain([names], rows))


def _table_cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.3f}" if abs(value) < 1000 else f"{value:,.0f}"
    return ", ".join(map(_table_cell, value)) if isinstance(value, list) else printable(str(value))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(bool(unicodedata.combining(letter)) for letter in text)


def _print_table(names: list[str], rows: Iterable[list[Any]]) -> None:
    rows = iter(rows)
    while page := list(islice(rows, _TABLE_PAGE)):
        columns = []
        for name, values in zip(names, zip(*page, strict=True), strict=True):
            texts = [printable(name), *map(_table_cell, values)]
            width = max(map(_width, texts))
            pad = str.ljust if any(isinstance(value, str | list) for value in values) else str.rjust
            columns.append([pad(text, width + len(text) - _width(text)) for text in texts])
        sys.stdout.writelines("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))
