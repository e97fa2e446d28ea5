"""Our datasets, DataFrames and anyone's CSV, brought to one form."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

import numpy as np
import pandas as pd

from ... import labeling
from ...core import SCORES, Cause, InputError, words
from ...core.errors import suggest
from ...core.tables import MISSING, column_name, read_table
from ..classifiers.rules import label_name

Source = str | PathLike[str] | pd.DataFrame

MIN_PURITY = 0.8
MAX_CLASSES = 30
_LARGEST = 1e30  # scikit-learn computes in single precision, and sums its input to check it
_REQUIRED = (*SCORES, "label")
_TEXT = ("label", "run", "flow", "kind", "view", "param_congestion_control", "param_path")


@dataclass(frozen=True)
class Data:
    """The rows that can be learned from, and what became of the others."""

    names: list[str]
    rows: pd.DataFrame
    features: tuple[str, ...]
    skipped: dict[str, int]
    notes: list[str]
    folders: list[Path]
    """The sources that are campaigns' folders, whose runs may still have their captures."""


def read_sources(sources: Sequence[Source]) -> Data:
    if not sources:
        raise InputError("name at least one dataset")
    frames, notes = {}, []
    for number, source in enumerate(sources, 1):
        name = f"DataFrame {number}" if isinstance(source, pd.DataFrame) else fspath(source)
        frames[name] = _tidied(_read(source), name)
        if runless := int((frames[name]["run"].isna() & frames[name]["label"].notna()).sum()):
            notes.append(
                f"{name} names no 'run' for {words.count(runless, 'row')}, so each is a run of its own; "
                "if several come from one transfer, say so in that column, or the accuracy will look too good"
            )
    columns = [[name for name in frame if str(name).startswith("feature_")] for frame in frames.values()]
    # A feature that only some datasets have would tell a model which dataset a row is from.
    common = [str(name) for name in columns[0] if all(name in others for others in columns)]
    if partial := len({name for names in columns for name in names}) - len(common):
        notes.append(f"left out {words.count(partial, 'feature')} that not every dataset has")

    rows = pd.concat(frames.values(), ignore_index=True)
    own_runs = "row " + pd.util.hash_pandas_object(rows[list(SCORES)], index=False).astype(str)
    rows["run"] = rows["run"].fillna(own_runs)
    unlabelled = rows["label"].isna()
    impure = ~unlabelled & (rows.get("purity", 1.0) < MIN_PURITY)
    rows = rows[~unlabelled & ~impure].reset_index(drop=True)
    notes += _check_labels(rows, ", ".join(frames))
    features = (*SCORES, *(name for name in common if rows[name].notna().any()))
    skipped = {"unlabelled": int(unlabelled.sum()), "impure": int(impure.sum())}
    paths = [Path(source) for source in sources if not isinstance(source, pd.DataFrame)]
    folders = [path.parent if path.stem == "dataset" and path.is_file() else path for path in paths]
    return Data(
        list(frames), rows, features, skipped, notes, [path for path in folders if (path / "runs").is_dir()]
    )


def _is_numeric(column: str) -> bool:
    return column in (*SCORES, "purity") or column.startswith("feature_")


def _read(source: Source) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source.rename(columns=lambda title: column_name(str(title)))
    path = Path(source)
    if source == "reference" or path.is_dir() or path.suffix.lower() == ".parquet":
        return labeling.load_dataset("reference" if source == "reference" else path)
    table = read_table(path, _REQUIRED)
    text = {name: table.text(name) for name in _TEXT if name in table}
    numeric = [name for name in table.names if _is_numeric(name)]
    return pd.DataFrame(text | {name: table.numbers(name) for name in numeric})


def _tidied(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    if absent := [column for column in _REQUIRED if column not in frame]:
        raise InputError(f"no column is named '{absent[0]}' (needed: {', '.join(_REQUIRED)})", name)
    if frame.columns.has_duplicates:
        raise InputError(f"the column '{frame.columns[frame.columns.duplicated()][0]}' appears twice", name)
    changed: dict[str, object] = {"run": np.full(len(frame), None)}
    for column in frame.columns:
        if column in _TEXT:
            text = frame[column].astype("string").str.strip()
            if column not in ("run", "flow"):
                text = text.str.lower()
            changed[column] = text.mask(text.isin(MISSING)).to_numpy(object, na_value=np.nan)
        elif _is_numeric(column):
            try:
                changed[column] = (
                    frame[column].to_numpy(np.float64, na_value=np.nan).clip(-_LARGEST, _LARGEST)
                )
            except (TypeError, ValueError):
                raise InputError(f"the column '{column}' holds something other than numbers", name) from None
        else:
            changed[column] = frame[column].array
    tidy = pd.DataFrame(changed)
    if "purity" in tidy and (purest := tidy["purity"][tidy["label"].notna()].max()) > 1.001:
        raise InputError(f"'purity' is a share from 0 to 1, but reaches {purest:g}", name)
    labels = tidy["label"].map({typed: label_name(typed) for typed in tidy["label"].dropna().unique()})
    tidy["label"] = labels.mask(labels == Cause.UNKNOWN.value)
    return tidy


def _check_labels(rows: pd.DataFrame, names: str) -> list[str]:
    counts = rows["label"].value_counts()
    if counts.empty:
        raise InputError(f"no row has a label and a purity of at least {MIN_PURITY}", names)
    if len(counts) == 1:
        raise InputError(
            f"every row has the label '{counts.index[0]}'; training needs at least two causes", names
        )
    if len(counts) > MAX_CLASSES:
        raise InputError(f"'label' has {len(counts):,} different values; the limit is {MAX_CLASSES}", names)
    if rows["run"].nunique() < 2:
        raise InputError("all rows are from one run; testing on unseen runs needs at least two", names)
    if rows[list(SCORES)].isna().all(axis=None):
        raise InputError("all five scores are empty in every labelled row", names)
    causes = [cause.value for cause in Cause]
    return [
        f"the label '{label}' ({words.count(count, 'row')}) is not one of tcplab's causes and is learned as "
        f"a class of its own; {suggest(str(label), causes)}"
        for label, count in counts.items()
        if label not in causes
    ]
