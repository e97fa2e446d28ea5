"""A tree that was learned across sites, and what it cost."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...core import InputError, words
from ...core.tables import column_name
from ..models import Leaf, Split, TreeEnsemble, feature_matrix, save_model
from .bins import Bins
from .channel import Traffic
from .impurity import Criterion, impurity
from .rows import read_rows
from .search import Grown
from .state import State


class SiteRows(NamedTuple):
    name: str
    rows: int
    left_out: int


class Evaluation(NamedTuple):
    rows: int
    accuracy: float
    majority_accuracy: float
    """That of always answering with the sites' commonest class."""


@dataclass(frozen=True)
class SitesTree:
    model: TreeEnsemble
    criterion: Criterion
    sites: list[SiteRows]
    idle_workers: list[str]
    """The cluster's workers that hold none of the files, and so gave no rows."""
    levels: list[Traffic]
    tables_fetched: int
    retries: int
    not_updated: str | None
    """Why an update had to start afresh, if it had to."""
    state: State

    @property
    def bytes(self) -> dict[str, int]:
        kinds = ("protocol", "all_tables", "raw_rows")
        return {kind: sum(getattr(level, kind) for level in self.levels) for kind in kinds}

    @property
    def saving(self) -> float:
        """The share of the bytes of all tables that the protocol did without."""
        return 1 - self.bytes["protocol"] / self.bytes["all_tables"]

    @property
    def training_accuracy(self) -> float:
        return float(self.model.weights.max(axis=1).sum() / self.model.weights.sum())

    @property
    def tree(self) -> dict[str, Any]:
        """Nested nodes, with attributes by column name. Rows that pass a node's test go left."""
        return self._describe(self.model.tree())

    def _describe(self, node: Leaf | Split) -> dict[str, Any]:
        classes = self.model.classes
        if isinstance(node, Leaf):
            counts = dict(zip(classes, map(int, node.weights), strict=True))
            return {"label": max(counts, key=counts.__getitem__), "counts": counts}
        left, right = self._describe(node.left), self._describe(node.right)
        table = np.array([list(side["counts"].values()) for side in (left, right)])
        total, name = table.sum(axis=0), self.model.features[node.feature]
        test: dict[str, Any] = {"threshold": node.threshold if np.isfinite(node.threshold) else None}
        if name in self.model.categories:
            test = {"category": self.model.categories[name][int(node.threshold)]}
        gain = (impurity(total, self.criterion) - impurity(table, self.criterion).sum()) / total.sum()
        return {
            "attribute": name,
            **test,
            "missing": "left" if node.missing_left else "right",
            "gain": float(gain),
            "counts": dict(zip(classes, total.tolist(), strict=True)),
            "left": left,
            "right": right,
        }

    def lines(self) -> Iterator[str]:
        """The tree as indented text."""
        return _lines(self.tree, "", "")

    def evaluate(self, rows: str | PathLike[str] | pd.DataFrame) -> Evaluation:
        """Test the tree on labelled rows that this machine can read."""
        path = None if isinstance(rows, pd.DataFrame) else Path(rows)
        test = read_rows(rows if isinstance(rows, pd.DataFrame) else Path(rows))
        if not len(test.labels):
            raise InputError("there is no labelled row to test on", path)
        found, columns = dict(zip(test.keys, test.columns, strict=True)), {}
        for name in self.model.features:
            if (column := found.get(column_name(name))) is None:
                raise InputError(f"there is no column '{name}', which the tree tests", path)
            if (column.dtype == object) != (name in self.model.categories) and not pd.isna(column).all():
                raise InputError(
                    f"the column '{name}' must hold the same as at the sites: numbers or text", path
                )
            columns[name] = column
        predicted = self.model.predict(feature_matrix(self.model, columns))
        commonest = self.model.classes[self.model.weights.sum(axis=0).argmax()]
        right, guessed = np.mean(predicted == test.labels), np.mean(test.labels == commonest)
        return Evaluation(len(test.labels), float(right), float(guessed))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write `model.npz`, `tree.svg`, and `state.json` for a later update."""
        from ..pages.figures import save_figure
        from ..pages.trees import draw_tree

        save_model(self.model, Path(folder) / "model.npz")
        self.state.save(Path(folder) / "state.json")
        save_figure(draw_tree(self.model), Path(folder) / "tree.svg")


def _lines(node: dict[str, Any], indent: str, answer: str) -> Iterator[str]:
    rows = words.count(sum(node["counts"].values()), "row")
    if "label" in node:
        yield f"{indent}{answer}{node['label']} ({node['counts'][node['label']]:,} of {rows})"
        return
    if "category" in node:
        test = f"is {node['category']}"
    else:
        test = "is present" if node["threshold"] is None else f"<= {node['threshold']:.12g}"
    missing = " or missing" * (node["missing"] == "left")
    yield f"{indent}{answer}{node['attribute']} {test}{missing}? (gain {node['gain']:.3f}, {rows})"
    yield from _lines(node["left"], indent + "  ", "yes: ")
    yield from _lines(node["right"], indent + "  ", "no:  ")


def as_model(
    tree: Mapping[int, Grown], bins: Bins, names: Mapping[int, str], metadata: dict[str, Any]
) -> TreeEnsemble:
    """The model reads the attributes in `names`, which are those that the tree tests."""

    def build(node: int) -> Leaf | Split:
        if (split := tree[node].split) is None:
            return Leaf(tree[node].counts.tolist())
        attribute, (value, missing_left) = int(bins.owner[split]), bins.test(split)
        threshold = bins.attributes[attribute].categories.index(value) if isinstance(value, str) else value
        return Split(
            list(names).index(attribute), threshold, build(2 * node), build(2 * node + 1), missing_left
        )

    texts = {
        name: list(values) for index, name in names.items() if (values := bins.attributes[index].categories)
    }
    return TreeEnsemble.from_tree(
        build(1), list(names.values()), bins.classes, categories=texts, metadata=metadata
    )
