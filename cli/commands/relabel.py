from pathlib import Path
from typing import Annotated

import typer

from ..output import Format, FormatOption, note
from ..progress import counting
from .run import print_summary

EXAMPLES = """\b
Examples:
  tcplab relabel results                   after an upgrade, or a change to a score or a rule
  tcplab relabel results --no-captures     score the captures one last time, and delete them
"""


def command(
    dataset: Annotated[Path, typer.Argument(metavar="DIR", help="The output of 'tcplab run'.")],
    captures: Annotated[bool, typer.Option(help="Keep the captures once they are scored.")] = True,
    format: FormatOption = Format.TABLE,
) -> None:
    """Compute a dataset's scores and labels again from its stored runs."""
    from ...labeling import relabel

    try:
        with counting("runs") as progress:
            summary = relabel(dataset, progress, keep_captures=captures)
    except KeyboardInterrupt:
        note("stopped; the tables are as they were")
        raise typer.Exit(1) from None
    print_summary(summary, format)
