"""CSV in which no cell is a formula."""

import csv
import io
import numbers
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from ..files import replacing
from .spelling import FORMULA, NUMBER


def safe_cell(value: object) -> object:
    """A value for a CSV file: empty if missing, and with a leading `'` if a spreadsheet would run it."""
    if isinstance(value, str):
        value = value.replace("\r\n", "\n").replace("\r", "\n")  # the csv module would not quote a lone CR
        return f"'{value}" if re.match(rf"\s*{FORMULA}", value) and not NUMBER.fullmatch(value) else value
    return "" if isinstance(value, numbers.Real) and value != value else value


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
