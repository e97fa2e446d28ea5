from pathlib import Path
from typing import Annotated

import typer

from ..output import Format, note, print_rows
from ..progress import counting
from .run import print_summary

EXAMPLES = """\b
Examples:
  tcplab demo                 about two minutes; then open tcplab-demo/report.html
  tcplab demo -o first-try
"""


def command(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the dataset and the report go.")
    ] = Path("tcplab-demo"),
) -> None:
    """Record a small campaign, train the classifiers on it, and write their report."""
    from ...workflows import demo

    note("recording real TCP transfers in emulated networks, then training on them")
    with counting("runs") as progress:
        summary, training = demo(output, progress)
    print_summary(summary)
    print()
    print_rows(training.summary, Format.TABLE)
    note(f"the report is {training.report}")
    if example := next((output / "runs").glob("rw-*/sender.pcap.gz"), None):
        note(f"next, try: tcplab diagnose {example}")
