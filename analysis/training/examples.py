"""Labelled rows with their runs and folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...core import PAPER_CAUSES, Cause
from ..classifiers.folds import deal_folds

FOLDS = 5

Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Examples:
    rows: pd.DataFrame
    """The dataset's rows; a subset keeps the index of the whole."""
    labels: NDArray[np.str_]
    runs: NDArray[np.intp]
    folds: NDArray[np.int64]

    @classmethod
    def of(cls, rows: pd.DataFrame, seed: int = 0) -> Self:
        labels = rows["label"].to_numpy(str)
        runs = pd.factorize(rows["run"], sort=True)[0]
        # Runs of the paper's experiment are dealt first, so that they too spread evenly over the folds.
        for_paper = np.isin(runs, runs[_in_the_paper(rows)])
        strata = np.char.add(np.where(for_paper, "0", "1"), labels)
        return cls(rows, labels, runs, deal_folds(strata, runs, FOLDS, seed))

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The labels that occur: causes in their usual order, and then any others."""
        order = {cause.value: place for place, cause in enumerate(Cause)}
        return tuple(sorted(np.unique(self.labels).tolist(), key=lambda name: order.get(name, len(order))))

    def matrix(self, features: Sequence[str]) -> NDArray[np.float64]:
        return np.ascontiguousarray(self.rows[list(features)].to_numpy(np.float64))

    def splits(self) -> list[tuple[Indices, Indices]]:
        """The places of the training rows and of the test rows, for each fold."""
        return [
            (np.flatnonzero(self.folds != fold), np.flatnonzero(self.folds == fold))
            for fold in np.unique(self.folds)
        ]

    def subset(self, chosen: NDArray[np.bool_] | Indices) -> Self:
        return type(self)(self.rows.iloc[chosen], self.labels[chosen], self.runs[chosen], self.folds[chosen])

    def groups(self, column: str) -> dict[str, NDArray[np.bool_]]:
        """The rows for each value of a column, or nothing if it has fewer than two values."""
        values = sorted(self.rows[column].dropna().unique()) if column in self.rows else []
        return {value: (self.rows[column] == value).to_numpy(bool) for value in values if len(values) > 1}

    def for_the_paper(self) -> Self:
        """Bulk periods with the paper's four causes; all rows if too few are such to learn from."""
        chosen = _in_the_paper(self.rows)
        if chosen.all() or min(len(set(self.labels[chosen])), len(set(self.folds[chosen]))) < 2:
            return self
        return self.subset(chosen)


def _in_the_paper(rows: pd.DataFrame) -> NDArray[np.bool_]:
    chosen = rows["label"].isin([cause.value for cause in PAPER_CAUSES])
    if "kind" in rows:
        chosen &= rows["kind"].isna() | (rows["kind"] == "bulk")
    return chosen.to_numpy(bool)
