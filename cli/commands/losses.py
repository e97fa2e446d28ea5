"""`tcplab losses`: was each packet lost at random or to congestion?"""

from pathlib import Path
from typing import Annotated

import typer

from ...core import InputError, words
from ..output import Format, FormatOption, note, print_rows
from ..progress import counting

EXAMPLES = """\b
Examples:
  tcplab losses wifi.pcap                               each loss, with its likely cause
  tcplab losses sender.pcap --receiver receiver.pcap    with the rules of WTCP and Biaz beside it
  tcplab losses causes --train losses.npz               after 'tcplab run loss-causes -o causes'
  tcplab losses results --score                         how often the model and the rules are right
  tcplab losses senders --senders                       after 'tcplab run wireless-senders -o senders'
"""


def command(
    sources: Annotated[
        list[Path], typer.Argument(metavar="CAPTURE|RUN...", help="Captures, runs or folders of runs.")
    ],
    receiver: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The same traffic, captured at the other end.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A model from --train, in place of the shipped one.")
    ] = None,
    train: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Learn a model from the runs, score it, and write it to FILE."),
    ] = None,
    score: Annotated[
        bool, typer.Option("--score", help="Score the model and the rules against the runs' true causes.")
    ] = False,
    senders: Annotated[
        bool, typer.Option("--senders", help="Compare the senders in the runs of 'wireless-senders'.")
    ] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Tell random losses from those of congestion."""
    if bool(train) + senders + score + bool(receiver) > 1:
        raise InputError("give only one of --receiver, --train, --score and --senders")
    if model and (train or senders):
        raise InputError("--train and --senders take no --model")
    if (receiver or senders) and len(sources) > 1:
        raise InputError(
            f"{'--receiver' if receiver else '--senders'} goes with one input, not {len(sources)}"
        )
    if train:
        _train(sources, train, format)
    elif score:
        from ...analysis.losses.training import score_losses

        with counting("runs read") as progress:
            scores = score_losses(sources, model, progress)
        print_rows(scores, format)
    elif senders:
        from ...workflows.senders import compare_senders

        print_rows(compare_senders(sources[0]).to_dict("records"), format)  # type: ignore[arg-type]
    else:
        _list(sources, receiver, model, format)


def _train(datasets: list[Path], file: Path, format: Format) -> None:
    if file.suffix != ".npz" or not file.parent.is_dir():
        raise InputError("the model's name must end in .npz, in a folder that exists", file)
    from ...analysis.losses.training import train_losses
    from ...analysis.models import save_model

    with counting("runs read") as progress:
        training = train_losses(datasets, progress=progress)
    save_model(training.model, file)
    print_rows(training.scores, format)
    note(f"scored on held-out runs among {training.runs:,}; WTCP's best K is {training.wtcp_k:.3g}")
    if training.unmatched:
        note(
            f"left out {words.count(training.unmatched, 'packet')} that looked lost, but that no link dropped"
        )
    note(f"wrote {file}")


def _list(sources: list[Path], receiver: Path | None, model: Path | None, format: Format) -> None:
    from itertools import chain

    from ...analysis.losses.listing import COLUMNS, list_losses

    rows = (row for path in sources for row in list_losses(path, receiver=receiver, model=model, warn=note))
    columns = list(COLUMNS)
    if (first := next(rows, None)) is None:
        note("no TCP flow lost a packet here")
        columns *= format is Format.CSV
    elif format is Format.TABLE:
        needless = (
            ["sender", "receiver"] if first["flow"] else ["case", "flow", *["file"] * (len(sources) == 1)]
        )
        columns = [name for name in columns if name not in needless]
    print_rows(chain([first] if first else [], rows), format, columns)
