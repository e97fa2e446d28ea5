"""`tcplab retrain`: a model like the shipped one, from recorded runs and their captures."""

from pathlib import Path
from typing import Annotated

import typer

from ..output import Format, FormatOption, note, print_rows
from ..progress import counting

EXAMPLES = """\b
Examples:
  tcplab run wide -o wide                                 and so too paper and reference
  tcplab retrain paper reference wide -o model.npz        the shipped model, made again
  tcplab retrain wide my-runs -o model.npz                with your own scenarios
  tcplab diagnose slow.pcap --model model.npz
"""


def command(
    datasets: Annotated[
        list[Path],
        typer.Argument(metavar="DATASET...", help="Folders from 'tcplab run', with their captures."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The model, like model.npz.")
    ],
    left_out: Annotated[
        bool,
        typer.Option(
            "--left-out", help="Also test on each congestion control and kind of path, left out in turn."
        ),
    ] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Seeds the networks.")] = 0,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes to use; by default, one a core.")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Train the diagnoser's own kind of model on recorded captures, and test it on held-out runs."""
    from ...analysis.diagnosis import retrain

    with counting("runs") as progress:
        rows = retrain(datasets, output, left_out=left_out, seed=seed, jobs=jobs, progress=progress)
    print_rows(rows, format)
    note(f"the model for 'tcplab diagnose --model' is {output}")
