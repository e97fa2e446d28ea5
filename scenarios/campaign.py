"""Runs scenarios into a dataset folder, and picks up where an earlier command stopped."""

import shutil
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from ..core import InputError, words
from ..labeling.folder import DatasetFolder, claim
from ..labeling.runs import Run
from ..labeling.summary import Summary
from .admission import MAX_LABS
from .estimates import Checked, check, check_machine
from .jobs import Job, RunsFailed, job_for
from .loading import Source
from .sweep import Sweep


def run(
    scenarios: Source | Iterable[Source] | Checked,
    output: str | PathLike[str],
    jobs: int | None = None,
    *,
    keep_captures: bool = True,
    allow_programs: bool = False,
    cluster: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    warn: Callable[[str], None] = warnings.warn,
) -> Summary:
    """Record what `output` still lacks, and write its tables.

    `jobs` limits the labs on each machine. `cluster` is the address of a Dask scheduler, whose workers
    then do the recording. `progress` gets the runs done and their total.
    """
    if jobs is not None and not 1 <= jobs <= MAX_LABS:
        raise InputError(f"jobs must be from 1 to {MAX_LABS}")
    checked = scenarios if isinstance(scenarios, Checked) else check(scenarios)
    sweeps = checked.sweeps
    for sweep, item in zip(sweeps, checked.estimates, strict=True):
        if item.runs_programs and not allow_programs:
            raise sweep.document.error(
                "this scenario runs programs with your rights; read them, then add --allow-programs",
                ["flows"],
            )
    if cluster is None:
        check_machine(checked.estimates)
    with claim(Path(output)) as folder:
        folder.enlist(
            {sweep.name: {"fingerprint": sweep.fingerprint(), "seed": sweep.seed} for sweep in sweeps}
        )
        total = sum(sweep.runs for sweep in sweeps)
        done = total - sum(1 for _ in _missing(folder, sweeps))
        if progress:
            progress(done, total)
        needed = sum(item.disk_bytes(keep_captures) for item in checked.estimates) * (1 - done / total)
        if needed > (free := shutil.disk_usage(folder.path).free):
            hint = "; --no-captures needs far less" if keep_captures else ""
            warn(f"the runs need about {words.size(needed)}, and {words.size(free)} are free{hint}")
        if done < total:
            options = {
                "largest_mtu": max(item.largest_mtu for item in checked.estimates),
                "max_labs": jobs,
                "keep_captures": keep_captures,
            }
            try:
                with closing(_record(folder, checked, options, cluster, warn)) as finished:
                    for whole in finished:
                        folder.keep(whole)
                        done += 1
                        if progress:
                            progress(done, total)
            except RunsFailed:
                folder.write_tables()
                raise
        return folder.write_tables()


def _record(
    folder: DatasetFolder,
    checked: Checked,
    options: dict[str, Any],
    cluster: str | None,
    warn: Callable[[str], None],
) -> Generator[Run]:
    jobs = _jobs(folder, checked.sweeps)
    if cluster is not None:
        from .cluster import ClusterRecorder

        return ClusterRecorder(cluster, folder.drafts, checked.estimates, options, warn).record(jobs)
    from .recorder import Recorder  # Linux only

    return Recorder(folder.drafts, **options).record(jobs)


def _missing(folder: DatasetFolder, sweeps: list[Sweep]) -> Iterator[tuple[Sweep, int, str]]:
    for sweep in sweeps:
        for index in range(sweep.runs):
            if not folder.holds(name := folder.run_name(sweep.name, index)):
                yield sweep, index, name


def _jobs(folder: DatasetFolder, sweeps: list[Sweep]) -> Iterator[Job]:
    return (job_for(sweep.plan(index), name) for sweep, index, name in _missing(folder, sweeps))
