"""The whole job: from datasets with captures to a model file and its figures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed

from ....core import InputError
from ....labeling.runs import open_run, open_runs
from ...models import save_model
from ..committee import Committee
from . import evaluation
from .examples import LEAST_PURITY, Examples, examples_of
from .fitting import fit
from .groups import groups_of, held_out

Result = TypeVar("Result")
Progress = Callable[[int, int], None]


def retrain(
    datasets: str | PathLike[str] | Sequence[str | PathLike[str]],
    output: str | PathLike[str],
    *,
    left_out: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> list[dict[str, Any]]:
    """Train a model like the shipped one on four fifths of the runs, and return its accuracy on the rest.

    With `left_out`, also train without each congestion control and kind of path, and test on just that.
    """
    if Path(output).suffix != ".npz" or Path(output).is_dir():
        raise InputError("name the model's file, like model.npz", output)
    datasets = [datasets] if isinstance(datasets, str | PathLike) else datasets
    training, testing, groups = _split(datasets)
    done, total = 0, len(training) + len(testing) + left_out * sum(len(groups[run]) for run in testing)

    def for_each(work: Callable[..., Result], folders: list[Path], *arguments: Any) -> Iterator[Result]:
        nonlocal done
        pool = Parallel(jobs or -1, return_as="generator")
        for result in pool(delayed(work)(folder, *arguments) for folder in folders):
            done += 1
            if progress:
                progress(done, total)
            yield result

    def tested(model: Committee, folders: list[Path], only_sender: bool) -> list[evaluation.Outcome]:
        return [
            item for part in for_each(evaluation.outcomes_of, folders, model, only_sender) for item in part
        ]

    examples = Examples.joined(list(for_each(examples_of, training)))
    if not _learnable(examples):
        raise InputError("training needs runs of at least two causes", datasets[0])
    model = described(fit(examples, seed), examples, seed)
    save_model(model, output)
    rows = list(evaluation.summary(tested(model, testing, False)))
    for group in sorted(set().union(*(groups[run] for run in testing))) if left_out else ():
        others = without(examples, [open_run(run).name for run in training if group in groups[run]])
        if _learnable(others):
            folders = [run for run in testing if group in groups[run]]
            rows += evaluation.tally(
                f"{group}, left out", tested(fit(others, seed, networks=1), folders, True)
            )
    return rows


def _split(datasets: Sequence[str | PathLike[str]]) -> tuple[list[Path], list[Path], dict[Path, set[str]]]:
    """The folders of the runs to train and to test on, and each run's groups."""
    folders, groups = {}, {}
    for dataset in datasets:
        own = [(run.name, run.folder, groups_of(run)) for run in open_runs(dataset) if run.captures]
        if not own:
            raise InputError("its runs have no captures; record it again and keep them", dataset)
        for name, folder, of_run in own:
            folders[name], groups[folder] = folder, of_run
    training, testing = (
        [folders[name] for name in sorted(folders) if held_out(name) == side] for side in (False, True)
    )
    return training, testing, groups


def _learnable(examples: Examples) -> bool:
    return len(set(examples.facts["label"][examples.facts["purity"] >= LEAST_PURITY])) >= 2


def without(examples: Examples, runs: list[str]) -> Examples:
    return examples.where(~np.isin(examples.facts["run"], runs))


def described(model: Committee, examples: Examples, seed: int) -> Committee:
    facts = examples.facts
    origin = {"runs": len(set(facts["run"])), "rows": len(facts), "seed": seed}
    return replace(model, metadata=origin | {"scenarios": np.unique(facts["scenario"]).tolist()})
