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
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Annotated, Any

import typer

from ..core import words

Row = Mapping[str, Any]

# A table's columns are sized on this many rows at a time, so that a long one streams.
_TABLE_PAGE = 10_000
_ERASE_LINE = "\r\x1b[K"
_NUMBERS = frozenset((int, float))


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
        sys.stdout.writelines(_json_lines(rows))
    else:
        rows = iter(rows)
        first = list(islice(rows, 1))
        names = list(columns or (first[0] if first else ()))
        cells = (map(row.get, names) for row in chain(first, rows))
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


def _json_lines(rows: Iterable[Row]) -> Iterator[str]:
    from pydantic_core import PydanticSerializationError, to_json  # three times as fast as json

    for row in rows:
        try:
            line = to_json(row, inf_nan_mode="null", fallback=_plain).decode("ascii")
        except (UnicodeError, PydanticSerializationError):  # escaped, any name survives any terminal
            line = json.dumps(_plain(row), separators=(",", ":"))
        yield line + "\n"


def _spreadsheet_cell(value: Any) -> Any:
    if type(value) is not str:
        value = _plain(value)
        if isinstance(value, list):
            value = " ".join(map(str, value))
        if not isinstance(value, str):
            return value
    text = printable(value)
    # A spreadsheet would run such text as a formula. A lone dash names standard input.
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) and text != "-" else text


def _print_csv(names: list[str], rows: Iterable[Iterable[Any]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    # Most cells are sound numbers, and a call for each would take longer than reading the capture.
    writer.writerows(
        [cell if type(cell) in _NUMBERS and cell - cell == 0 else _spreadsheet_cell(cell) for cell in row]
        for row in chain([names], rows)
    )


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


def _table_column(name: str, values: Sequence[Any]) -> list[str]:
    kinds = set(map(type, values))
    if kinds == {int}:
        texts = [f"{value:,}" for value in values]
    elif kinds <= {float, type(None)}:
        texts = [
            "-" if value is None else f"{value:.3f}" if abs(value) < 999 else _table_cell(_plain(value))
            for value in values
        ]
    elif kinds == {str} and "".join(values).isprintable():
        texts = list(values)
    else:
        values = list(map(_plain, values))
        kinds, texts = set(map(type, values)), list(map(_table_cell, values))
    texts.insert(0, printable(name))
    pad = str.ljust if any(issubclass(kind, str | list) for kind in kinds) else str.rjust
    if "".join(texts).isascii():
        return list(map(pad, texts, repeat(max(map(len, texts)))))
    width = max(map(_width, texts))
    return [pad(text, width + len(text) - _width(text)) for text in texts]


def _print_table(names: list[str], rows: Iterable[Iterable[Any]]) -> None:
    rows = iter(rows)
    while page := list(map(tuple, islice(rows, _TABLE_PAGE))):
        columns = map(_table_column, names, zip(*page, strict=True))
        sys.stdout.writelines("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))
