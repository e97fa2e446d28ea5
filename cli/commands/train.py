import sys
from pathlib import Path
from typing import Annotated

import typer

from ..output import Format, FormatOption, note, print_rows

EXAMPLES = """\b
Examples:
  tcplab train reference -o report           the shipped dataset; works on any system
  tcplab train results more.csv -o report    a recorded dataset together with someone's CSV
  tcplab train results -o report --tree my-tree.yaml --only handcrafted,genetic
"""


def command(
    datasets: Annotated[
        list[str],
        typer.Argument(
            metavar="DATASET...",
            help="Folders from 'tcplab run', CSV files with the five scores and a label, or 'reference'.",
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the report, metrics and models go.")
    ],
    tree: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own handcrafted tree, in YAML.")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="Train only these classifiers, like cart,extra_trees."),
    ] = None,
    packets: Annotated[
        bool,
        typer.Option("--packets", help="Also train the models that read packet sequences (needs PyTorch)."),
    ] = False,
    unlabelled: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="CAPTURE", help="With --packets: a capture of your own to pre-train on. May be repeated."
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Seeds the folds and the classifiers.")
    ] = 0,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Threads to use; by default, one a core.")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Train and evaluate the classifiers, and write a report."""
    from ...analysis.training import train

    def progress(step: str) -> None:
        if sys.stderr.isatty():
            note(step)

    training = train(
        datasets,
        output,
        tree=tree,
        only=only or (),
        packets=packets,
        unlabelled=unlabelled or (),
        seed=seed,
        jobs=jobs,
        progress=progress,
    )
    for remark in training.metrics["dataset"]["notes"]:
        note(remark)
    print_rows(training.summary, format)
    note(f"the report is {training.report}")
    if training.model:
        note(f"the model for 'tcplab diagnose --model' is {training.model}")
