"""`tcplab packets study` as one call. Each finished trial is kept, so the same call resumes."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed

from ...analysis.packets.corpus import labelled_passages, runs_of
from ...analysis.packets.learning import Schedule, Weights, pretrain
from ...analysis.pages.frame import write_page
from ...analysis.training.examples import Examples
from ...analysis.training.sources import read_sources
from ...collectors.sequences import VERSION
from ...core import InputError
from ...core.files import read_json, replacing, stamp, write_json
from .figures import pictures_of
from .trials import Material, Trial, run_trial, trials_of

FORMAT_VERSION = 1  # also rises when the networks or the trials change, which makes kept parts stale
_LATEST_START = 1.0  # seconds into its flow, for a period to count as beginning with it
_CONVERGED = 0.95  # of the final F1


@dataclass(frozen=True)
class PacketStudy:
    output: Path
    results: list[dict[str, Any]] = field(repr=False)
    """Each point of the figures: `study`, `series` and `x`, and macro-F1's mean and range over folds."""

    @property
    def report(self) -> Path:
        return self.output / "study.html"


def study_packets(
    datasets: str | PathLike[str] | Sequence[str | PathLike[str]],
    output: str | PathLike[str],
    *,
    folds: int = 3,
    seed: int = 0,
    jobs: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> PacketStudy:
    """F1 against packets, epochs and labels, with the first `folds` of `train` held out in turn."""
    if folds < 1:
        raise InputError(f"the study needs at least one fold, not {folds}")
    data = read_sources([datasets] if isinstance(datasets, str | PathLike) else datasets)
    runs_of(data)
    paper = Examples.of(data.rows, seed).for_the_paper()
    examples = paper.subset((paper.rows["start"] < _LATEST_START).to_numpy())
    if min(len(examples.classes), len(set(examples.folds))) < 2:
        raise InputError(
            "the study needs two causes and two runs whose periods begin with their flows", data.names[0]
        )
    output = Path(output)
    parts = output / "parts" / _fingerprint(examples, seed)
    try:
        parts.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make this folder: {error.strerror}", output) from None
    held_out = np.unique(examples.folds)[:folds].tolist()
    trials = [trial for fold in held_out for trial in trials_of(fold)]

    if missing := [trial for trial in trials if not (parts / f"{trial.name}.json").exists()]:
        labels = np.unique(examples.labels, return_inverse=True)[1]
        passages = labelled_passages(data, examples.rows, whole=True)
        material, schedule = (
            Material(passages, labels, examples.runs, examples.folds),
            Schedule.for_rows(len(labels)),
        )
        with Parallel(
            min(jobs or cpu_count(), len(missing)), return_as="generator", batch_size=1
        ) as parallel:
            tasks = (delayed(_encoder)(material, fold, schedule, seed + fold, parts) for fold in held_out)
            encoders = dict(zip(held_out, parallel(tasks), strict=True))
            progress(len(trials) - len(missing), len(trials))
            tasks = (
                delayed(_keep)(trial, parts, material, encoders[trial.fold], schedule, seed + trial.fold)
                for trial in missing
            )
            for done, _ in enumerate(parallel(tasks), len(trials) - len(missing) + 1):
                progress(done, len(trials))

    results = _results(trials, parts)
    facts = {"seed": seed, "folds": len(held_out), "rows": len(examples), "classes": list(examples.classes)}
    facts |= {"epochs_to_converge": _epochs_to_converge(results)}
    pictures = pictures_of(results)
    for name, picture in pictures.items():
        picture.save(output / f"{name}.{picture.format}")
    points = [{str(key): value for key, value in row.items()} for row in results.to_dict("records")]
    write_json(output / "study.json", stamp("packet study", FORMAT_VERSION) | facts | {"results": points})
    tables = {
        name: part.pivot(index="series", columns="x", values="macro_f1")
        for name, part in results.groupby("study")
    }
    study = PacketStudy(output, points)
    write_page(
        study.report,
        Path(__file__).with_suffix(".html"),
        sources=data.names,
        pictures=pictures,
        tables=tables,
        **facts,
    )
    return study


def _fingerprint(examples: Examples, seed: int) -> str:
    rows = examples.rows[["run", "flow", "view", "start", "end", "label"]].assign(fold=examples.folds)
    return hashlib.sha256(f"{FORMAT_VERSION} {VERSION} {seed} {rows.to_csv()}".encode()).hexdigest()[:12]


def _encoder(material: Material, fold: int, schedule: Schedule, seed: int, parts: Path) -> Weights:
    path = parts / f"encoder-{fold}.npz"
    if not path.exists():
        train, test = map(material.passages.subset, material.split(fold))
        weights: dict[str, Any] = pretrain(train, test, schedule.pretraining_steps, seed)[0]
        with replacing(path) as draft:
            np.savez(draft, **weights)
    with np.load(path) as stored:
        return dict(stored)


def _keep(
    trial: Trial, parts: Path, material: Material, encoder: Weights, schedule: Schedule, seed: int
) -> None:
    scores = run_trial(trial, material, encoder, schedule, seed)
    write_json(parts / f"{trial.name}.json", stamp("trial", FORMAT_VERSION) | {"macro_f1": scores})


def _results(trials: list[Trial], parts: Path) -> pd.DataFrame:
    points = [
        (trial.study, trial.series, trial.size or epoch, score)
        for trial in trials
        for epoch, score in enumerate(
            read_json(parts / f"{trial.name}.json", "trial", FORMAT_VERSION)["macro_f1"], 1
        )
    ]
    frame = pd.DataFrame(points, columns=["study", "series", "x", "score"])
    return (
        frame.groupby(["study", "series", "x"])["score"]
        .agg(macro_f1="mean", low="min", high="max")
        .reset_index()
    )


def _epochs_to_converge(results: pd.DataFrame) -> dict[str, int]:
    curves = results[results["study"] == "epochs"].groupby("series")["macro_f1"]
    return {str(name): int(np.argmax(curve >= _CONVERGED * curve.iloc[-1])) + 1 for name, curve in curves}
