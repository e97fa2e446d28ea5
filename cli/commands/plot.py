from pathlib import Path
from typing import Annotated

import typer

from ..output import Format, FormatOption, note, print_rows

EXAMPLES = """\b
Examples:
  tcplab plot results                          compare all runs, and draw each case, in results/plot.html
  tcplab plot results --by rtt -o rtt.png      only the comparison, against one varied setting
  tcplab plot results/runs/NAME -o run.pdf     one run on a time axis
"""


def command(
    folder: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="A folder that 'tcplab run' wrote, or one run under its runs/."),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help=".html, .png, .svg or .pdf; by default DIR/plot.html."
        ),
    ] = None,
    flow: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Whose causes and windows to draw; by default the first flow's."),
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="SETTING", help="Compare the runs by this varied setting alone.")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Draw a run with its true and diagnosed causes, or compare the runs of a sweep."""
    from ...analysis.runplots import plot

    result = plot(folder, output, flow=flow, by=by)
    columns = list(result.rows[0])
    keys = {(row["case"], row["flow"]) for row in result.rows}
    if format is Format.TABLE and len(keys) == len(result.rows):
        columns.remove("run")  # the case names it, and the table is wide enough
    print_rows(result.rows, format, columns)
    for warning in result.warnings:
        note(warning)
    note(f"the plots are in {result.file}")
