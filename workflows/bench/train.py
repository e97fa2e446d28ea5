"""`tcplab train` on a small and a large dataset, and a stored model's speed beside scikit-learn's."""

import timeit
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...core import SCORES, Cause
from ._measuring import TCPLAB, Measurement, timed

_FEATURES = 70


def _dataset(rows: int) -> Any:
    """Made-up rows, three to a run, whose seven causes overlap so much that trees grow deep."""
    import pandas as pd
    from sklearn.datasets import make_classification

    matrix, labels = make_classification(
        rows, _FEATURES, n_informative=10, n_redundant=30, n_classes=7, n_clusters_per_class=1,
        class_sep=2, shuffle=False, random_state=0,
    )  # fmt: skip
    random, runs = np.random.default_rng(0), np.arange(rows) // 3
    matrix[random.random(matrix.shape) < 0.02] = np.nan
    names = [*SCORES, *(f"feature_{number}" for number in range(len(SCORES), _FEATURES))]
    return pd.DataFrame(matrix, columns=names).assign(
        run=runs,
        label=np.array([cause.value for cause in Cause])[labels],
        param_congestion_control=random.choice(["reno", "cubic", "bbr"], rows)[runs],
        param_path=random.choice(["clean", "rough", "deep", "codel"], rows)[runs],
    )


def run(folder: Path, scale: float) -> Iterator[Measurement]:
    for rows, limit in ((700, 60), (max(700, round(30_000 * scale)), None)):
        _dataset(rows).to_parquet(folder / "made-up.parquet")
        seconds, memory = timed([*TCPLAB, "train", folder / "made-up.parquet", "-o", folder / "report"])
        target, met = (f"<= {limit} s", seconds <= limit) if limit else (None, None)
        case = f"train {rows:,} rows of {_FEATURES} features"
        yield Measurement(case, seconds, "s", memory_mb=memory, target=target, met=met)
    yield from _stored_model(folder / "model.npz", max(1000, round(100_000 * scale)))


def _stored_model(path: Path, rows: int) -> Iterator[Measurement]:
    from sklearn.ensemble import ExtraTreesClassifier

    from ...analysis.models import TreeEnsemble, load_model, save_model

    data = _dataset(rows + 700).sample(frac=1, random_state=0)
    matrix = np.ascontiguousarray(data.iloc[:, :_FEATURES])
    forest = ExtraTreesClassifier(random_state=0).fit(matrix[:700], data["label"][:700])
    save_model(TreeEnsemble.from_sklearn(forest, data.columns[:_FEATURES]), path)
    model = load_model(path)

    def milliseconds(function: Any, argument: Any) -> float:
        return 1000 * min(timeit.repeat(lambda: function(argument), number=1, repeat=3))

    yield Measurement("load 100 trees", milliseconds(load_model, path), "ms")
    for count in (10, rows):
        ours, theirs = (milliseconds(each.predict_proba, matrix[-count:]) for each in (model, forest))
        yield Measurement(f"predict {count:,} rows", ours, "ms", "scikit-learn", theirs, theirs / ours)
