"""A site's labelled rows, from a dataset, a CSV file or a DataFrame."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ... import labeling
from ...core import SCORES, Cause, InputError
from ...core.tables import MISSING, Table, column_name, read_table
from ...core.tables.spelling import squeezed

_LONG = 10_000
# `none` and `-` mean a missing number, but they are sound names for a class or a category.
_NO_TEXT = frozenset(MISSING) - {"none", "-"}


@dataclass(frozen=True)
class Rows:
    keys: list[str]
    """The attributes' names in one spelling and order, however each site's file has them."""
    names: list[str]
    columns: list[NDArray[Any]]
    """Floats with NaN, or texts with None."""
    labels: NDArray[np.object_]
    left_out: int
    """The rows that have no label, or a dataset's impure ones."""


def dataset_file(path: Path) -> Path:
    return path / "dataset.parquet" if path.is_dir() else path


def read_rows(source: Path | pd.DataFrame) -> Rows:
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, None)
    path = dataset_file(source)
    if path.suffix.lower() != ".parquet":
        table = read_table(path, ("label",), allow_empty=True)
        # A column without a title is the row number that pandas and R write.
        titles = {key: title for key, title in table.titles.items() if not re.fullmatch(r"column_\d+", title)}
        return _select(titles, lambda key: _table_column(table, key), table.text("label"), path)
    return _from_frame(labeling.load_dataset(path), path)


def _table_column(table: Table, key: str) -> NDArray[Any]:
    # Asking has a fixed cost that adds up over a thousand short columns; a failed try is slow on a long one.
    if len(table) > _LONG and not table.looks_numeric(key):
        return _texts(table.text(key))
    try:
        if not np.isnan(numbers := table.numbers(key)).all():
            return numbers
    except InputError:
        if table.looks_numeric(key):
            raise
    return _texts(table.text(key))


def _from_frame(frame: pd.DataFrame, path: Path | None) -> Rows:
    titles = {column_name(str(title)): title for title in frame.columns}
    if len(titles) < len(frame.columns):
        raise InputError("two columns have the same name; keep one", path)
    if "label" not in titles:
        raise InputError("no column is named 'label'", path)

    def column(key: str) -> NDArray[Any]:
        cells = frame[titles[key]]
        if not pd.api.types.is_numeric_dtype(cells.dtype):
            return _texts(cells.astype("string").fillna(""))
        numbers = cells.to_numpy(dtype=np.float64, na_value=np.nan)
        if np.isinf(numbers).any():
            raise InputError(f"the column '{titles[key]}' holds an infinite number", path)
        return numbers

    labels = frame[titles["label"]].astype("string").fillna("")
    return _select({key: str(title) for key, title in titles.items()}, column, labels, path)


def _texts(cells: Iterable[str], spelling: Callable[[str], str] = str) -> NDArray[Any]:
    codes, distinct = pd.factorize(np.asarray(cells, dtype=object))
    known = [None if text.lower() in _NO_TEXT else spelling(text) for text in distinct]
    return np.array(known, dtype=object)[codes]


def _class_name(label: str) -> str:
    """One class must not become two because a site's spreadsheet wrote `1.0`."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", label)


def _natural_order(key: str) -> list[tuple[int, str]]:
    return [(len(part) * (at % 2), part) for at, part in enumerate(re.split(r"(\d+)", key))]


def _select(
    titles: dict[str, str], column: Callable[[str], NDArray[Any]], cells: Iterable[str], path: Path | None
) -> Rows:
    scores = {squeezed(score): score for score in SCORES}
    spelt = {scores.get(squeezed(key), key): key for key in titles}
    if set(SCORES) <= spelt.keys():
        from ..classifiers.rules import label_name
        from ..training.sources import MIN_PURITY

        labels = _texts(cells, label_name)
        kept = ~pd.isna(labels) & (labels != Cause.UNKNOWN.value)
        if "purity" in titles and (purity := column("purity")).dtype != object:
            kept &= ~(purity < MIN_PURITY)
        # A dataset's other columns give the label away, and no capture supplies them.
        titles = {key: key for key in spelt if key in SCORES or key.startswith("feature_")}
    else:
        labels = _texts(cells, _class_name)
        kept = ~pd.isna(labels)
    keys = sorted(titles.keys() - {"label"}, key=_natural_order)
    if not keys:
        raise InputError("there is no column to learn from, beside 'label'", path)
    columns = [column(spelt.get(key, key))[kept] for key in keys]
    # A column that is empty here may hold numbers elsewhere.
    columns = [np.full(len(c), np.nan) if c.dtype == object and pd.isna(c).all() else c for c in columns]
    return Rows(keys, [titles[key] for key in keys], columns, labels[kept], int((~kept).sum()))
