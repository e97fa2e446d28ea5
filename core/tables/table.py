"""A table's cells, and their meaning as text or numbers."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import compute

from ..errors import InputError
from .spelling import FORMULA, MINUS, MISSING, NUMBER, squeezed

_THOUSANDS = r"[-+]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+"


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
        columns = {squeezed(name): name for name in self.titles}
        return next((columns[key] for key in map(squeezed, names) if key in columns), None)

    def error(self, cause: str, row: int | None = None) -> InputError:
        return InputError(cause, self.path, None if row is None else int(self.lines[row]))

    def text(self, name: str) -> list[str]:
        """A column's cells without the spaces around them, and without the guard that `write_csv` adds."""
        cells = compute.replace_substring_regex(self._cells[name], f"^'({FORMULA})", r"\1")
        return list(compute.utf8_normalize(cells, "NFC").to_pylist())

    def looks_numeric(self, name: str) -> bool:
        """Whether most filled cells are numbers, so that `numbers` should read it, or name the odd cell."""
        cells = compute.utf8_normalize(self._filled(name)[:10_000], "NFKC")
        share = compute.mean(compute.match_substring_regex(cells, f"^{NUMBER.pattern}$"))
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
        cells = self._cells[name]
        return compute.if_else(
            compute.is_in(compute.ascii_lower(cells), pyarrow.array(MISSING, "string")), None, cells
        )

    def _with_decimal_points(self, name: str) -> Any:
        cells = self._filled(name)
        if not self._commas_in_cells and _as_floats(cells) is not None:
            return cells
        cells = compute.replace_substring(compute.utf8_normalize(cells, "NFKC"), MINUS, "-")
        marks = _decimal_marks(cells) or self._decimal_marks_anywhere
        if len(marks) != 1:
            row = compute.index(compute.match_substring(cells, ","), True).as_py()
            if row >= 0 and NUMBER.fullmatch(cells[row].as_py()):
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


def _as_floats(cells: Any) -> NDArray[np.float64] | None:
    try:
        return np.array(cells.cast("float64").to_numpy(zero_copy_only=False))
    except pyarrow.ArrowInvalid:
        return None


def _first_unreadable(cells: Any) -> int:
    low, high = 0, len(cells)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if _as_floats(cells[low:middle]) is None else (middle, high)
    return low


def _decimal_marks(cells: Any) -> set[str]:
    """The marks that some cell proves to be decimal ones: `0,125` and `1,5` do, and `1,125` does not."""
    marks = set()
    for mark, other in (".,", ",."):
        fraction = compute.match_substring_regex(
            cells, rf"^[-+]?(\d*|{_THOUSANDS.format(other + ' ')})[{mark}]\d+([eE][-+]?\d+)?$"
        )
        doubtful = compute.match_substring_regex(cells, f"^{_THOUSANDS.format(mark)}$")
        if compute.any(compute.and_not(fraction, doubtful)).as_py():
            marks.add(mark)
    return marks
