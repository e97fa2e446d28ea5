from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core import InputError, words
from ..output import Format, FormatOption, note, print_rows
from ..progress import counting

if TYPE_CHECKING:
    from ...labeling import Summary

EXAMPLES = """\b
Examples:
  tcplab run rw -o results                 a shipped scenario; 'tcplab scenarios' lists them
  tcplab run mine.yaml --dry-run           check a file, and see what it will cost
  tcplab run paper -o paper                run it again to finish after an interruption
"""


def print_summary(summary: "Summary", format: Format = Format.TABLE) -> None:
    print_rows(summary.table(), format)
    for remark in summary.remarks():
        note(remark)
    note(f"the dataset is in {summary.folder / 'dataset.parquet'} and dataset.csv")


def command(
    scenarios: Annotated[
        list[str], typer.Argument(metavar="SCENARIO...", help="YAML files or shipped names.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="The dataset's folder.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="At most this many labs at once.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the plan and its cost, and start nothing.")
    ] = False,
    captures: Annotated[bool, typer.Option(help="Keep the captures once they are scored.")] = True,
    format: FormatOption = Format.TABLE,
) -> None:
    """Record scenarios in emulated networks, and write a labelled dataset."""
    from ...scenarios import campaign

    if dry_run:
        estimates = campaign.estimate(scenarios)
        rows = (
            {
                "scenario": item.scenario,
                "runs": item.runs,
                "transfer_seconds": round(item.transfer_seconds),
                "data_packets": round(item.packets),
                "disk_megabytes": round(item.disk_bytes / 1e6, 1),
            }
            for item in estimates
        )
        print_rows(rows, format)
        runs = words.count(sum(item.runs for item in estimates), "run")
        note(
            f"{runs} in about {words.duration(round(campaign.total_wall_seconds(estimates, jobs)))} on an idle machine"
        )
        return
    if output is None:
        raise InputError("name a folder for the dataset with -o DIR, or use --dry-run")
    try:
        with counting("runs") as progress:
            summary = campaign.run(scenarios, output, jobs, keep_captures=captures, progress=progress)
    except KeyboardInterrupt:
        note("stopped; finished runs are kept, and the same command does the rest")
        raise typer.Exit(1) from None
    print_summary(summary, format)
