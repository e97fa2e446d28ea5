from pathlib import Path
from typing import Annotated

import typer

from ..output import Format, FormatOption
from ..progress import counting
from .run import print_summary

EXAMPLES = """\b
Example:
  tcplab relabel results        after an upgrade, or a change to a score or a rule
"""


def command(
    dataset: Annotated[Path, typer.Argument(metavar="DIR", help="The output of 'tcplab run'.")],
    format: FormatOption = Format.TABLE,
) -> None:
    """Compute a dataset's scores and labels again from its stored runs."""
    from ...labeling import relabel

    with counting("runs") as progress:
        summary = relabel(dataset, progress)
    print_summary(summary, format)
