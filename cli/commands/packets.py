"""`tcplab packets`: a dataset's packet sequences, for your own models and for three studies."""

from pathlib import Path
from typing import Annotated

import typer

from ...core import words
from ..output import Format, FormatOption, note, print_rows
from ..progress import counting

EXAMPLES = """\b
Examples:
  tcplab packets export results -o sequences.parquet    tokens, labels and folds for your own models
  tcplab packets study results -o study                 F1 against packets, epochs and labels
  tcplab train results -o report --packets              trains the four packet models beside the trees
"""

command = typer.Typer(
    help="Export packet sequences, or repeat the packet encoder's studies.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Datasets = Annotated[
    list[str], typer.Argument(metavar="DATASET...", help="Folders from 'tcplab run', with their captures.")
]
Seed = Annotated[
    int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="As for 'tcplab train': it deals the folds.")
]


@command.command()
def export(
    datasets: Datasets,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The Parquet file to write.")
    ],
    values: Annotated[
        bool, typer.Option("--values", help="Write each field's value in place of its bin.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Write each labelled period's packets, with its label and fold, as Parquet."""
    from ...analysis.packets.export import export_sequences

    count = export_sequences(datasets, output, seed=seed, values=values)
    note(f"wrote {words.count(count, 'period')} to {output}")


@command.command()
def study(
    datasets: Datasets,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the page and its figures go.")
    ],
    folds: Annotated[
        int, typer.Option(min=1, max=5, metavar="N", help="How many folds are held out in turn.")
    ] = 3,
    seed: Seed = 0,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes to use; by default, one a core.")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Measure F1 against packets, epochs and labels. The same command resumes."""
    from ...workflows.packets.study import study_packets

    with counting("trainings") as progress:
        done = study_packets(datasets, output, folds=folds, seed=seed, jobs=jobs, progress=progress)
    print_rows(done.results, format)
    note(f"the figures are in {done.report}")
