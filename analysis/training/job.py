"""`tcplab train` as one call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import cpu_count

from ...core import InputError
from ...core.errors import suggest
from ...core.tables import column_name
from ..classifiers import NAMES, Settings
from ..classifiers.rules import Rule, read_tree
from .report import PACKETS, write_report
from .sources import Source, read_sources
from .study import Study


@dataclass(frozen=True)
class Training:
    output: Path
    metrics: dict[str, Any] = field(repr=False)
    """The content of metrics.json."""
    summary: list[dict[str, Any]] = field(repr=False)
    """One row for each accuracy in the report's two main tables."""

    @property
    def report(self) -> Path:
        return self.output / "report.html"

    @property
    def model(self) -> Path | None:
        """The model of all causes and features, unless Extra-Trees was left out."""
        return self.output / "model.npz" if "model.npz" in self.metrics["files"] else None


def train(
    datasets: Source | Sequence[Source],
    output: str | PathLike[str],
    *,
    tree: Rule | str | PathLike[str] | None = None,
    only: Sequence[str] | str = (),
    packets: bool = False,
    unlabelled: Sequence[str | PathLike[str]] = (),
    seed: int = 0,
    jobs: int | None = None,
    progress: Callable[[str], None] = lambda step: None,
) -> Training:
    """Train and evaluate the classifiers, and write the report, metrics and models into `output`.

    A dataset is a folder from `tcplab run`, its Parquet file, `"reference"`, or a CSV file or DataFrame with
    the five scores and `label`. `tree` replaces the handcrafted tree; `only` names the classifiers to train.
    `packets` adds the models that read packet sequences, and `unlabelled` captures join their pre-training.
    """
    if unlabelled and not packets:
        raise InputError("unlabelled captures serve only the packet encoders; add --packets")
    classifiers = _chosen([only] if isinstance(only, str) else only)
    data = read_sources([datasets] if isinstance(datasets, str | PathLike | pd.DataFrame) else datasets)
    settings = Settings(read_tree(tree, data.rows["label"].unique()), seed, jobs or cpu_count())
    study = Study(data, classifiers, settings, [Path(capture) for capture in unlabelled], progress)
    if packets:
        import_module(PACKETS, __package__).check(study)
    output = Path(output)
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make this folder: {error.strerror}", output) from None
    metrics = write_report(study, output, packets)
    return Training(output, metrics, _summary(study, metrics))


def _chosen(only: Sequence[str]) -> list[str]:
    asked = {column_name(name) for names in only for name in names.split(",")} - {""}
    if unknown := sorted(asked - set(NAMES)):
        raise InputError(f"there is no classifier '{unknown[0]}'; {suggest(unknown[0], NAMES)}")
    return [name for name in NAMES if name in asked or not asked]


def _summary(study: Study, metrics: dict[str, Any]) -> list[dict[str, Any]]:
    results = [
        (name, study.paper, "scores" if name in ("majority", *study.titles) else "packets", result)
        for name, result in metrics.items()
        if isinstance(result, dict) and {"accuracy", "interval", "macro_f1", "rows"} <= result.keys()
    ]
    for features in study.feature_sets:
        if study.paper is not study.everything or features != "scores":
            by_name = metrics.get("all_causes", {}).get(features, {})
            results += [(name, study.everything, features, result) for name, result in by_name.items()]
    return [
        {
            "classifier": name,
            "causes": len(examples.classes),
            "features": len(study.feature_sets.get(features, ())) or None,
            "rows": result["rows"],
            "accuracy": result["accuracy"],
            "low": result["interval"][0],
            "high": result["interval"][1],
            "macro_f1": result["macro_f1"],
            "paper": result.get("paper_accuracy"),
        }
        for name, examples, features, result in results
    ]
