from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core import InputError, words
from ..output import Format, FormatOption, note, print_rows
from ..progress import counting

if TYPE_CHECKING:
    from ...labeling import Summary
    from ...scenarios import Estimate

EXAMPLES = """\b
Examples:
  tcplab run rw -o results                 a shipped scenario; 'tcplab scenarios' lists them
  tcplab run mine.yaml --dry-run           check a file, and see what it will cost
  tcplab run paper -o paper                run it again to finish after an interruption
  tcplab run reference -o big --no-captures --cluster tcp://10.0.0.1:8786
"""


def print_summary(summary: "Summary", format: Format = Format.TABLE) -> None:
    print_rows(summary.table(), format)
    for remark in summary.remarks():
        note(remark)
    note(f"the dataset is in {summary.folder / 'dataset.parquet'} and dataset.csv")


def _print_plan(estimates: "list[Estimate]", jobs: int | None, captures: bool, format: Format) -> None:
    from ...scenarios.estimates import total_wall_seconds

    rows = (
        {
            "scenario": item.scenario,
            "runs": item.runs,
            "transfer_seconds": round(item.transfer_seconds),
            "data_packets": round(item.packets),
            "disk_megabytes": round(item.disk_bytes(captures) / 1e6, 1),
        }
        for item in estimates
    )
    print_rows(rows, format)
    runs = words.count(sum(item.runs for item in estimates), "run")
    time = words.duration(round(total_wall_seconds(estimates, jobs)))
    disk = words.size(sum(item.disk_bytes(captures) for item in estimates))
    note(f"{runs} in about {time} on this machine when it is idle, and about {disk} on disk")
    for item in estimates:
        if item.runs_programs:
            note(f"{item.scenario} runs programs with your rights, and needs --allow-programs")


def command(
    scenarios: Annotated[
        list[str], typer.Argument(metavar="SCENARIO...", help="YAML files or shipped names.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="The dataset's folder.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="At most this many labs at once on a machine.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the plan and its cost, and start nothing.")
    ] = False,
    captures: Annotated[bool, typer.Option(help="Keep the captures once they are scored.")] = True,
    allow_programs: Annotated[
        bool, typer.Option("--allow-programs", help="Let flows of kind 'program' run, with your rights.")
    ] = False,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Record on the workers of this Dask scheduler.")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Record scenarios in emulated networks, and write a labelled dataset."""
    from ...scenarios.estimates import check

    with counting("runs checked") as progress:
        checked = check(scenarios, progress)
    if dry_run:
        return _print_plan(checked.estimates, jobs, captures, format)
    if output is None:
        raise InputError("name a folder for the dataset with -o DIR, or use --dry-run")
    from ...scenarios import run
    from .qos import print_targets

    try:
        with counting("runs") as progress:
            summary = run(
                checked,
                output,
                jobs,
                keep_captures=captures,
                allow_programs=allow_programs,
                cluster=cluster,
                progress=progress,
                warn=note,
            )
    except KeyboardInterrupt:
        note("stopped; finished runs are kept, and the same command does the rest")
        raise typer.Exit(1) from None
    print_summary(summary, format)
    if any(item.has_targets for item in checked.estimates):
        print_targets(output, format)
    return None
