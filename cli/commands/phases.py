"""`tcplab phases`: cut numeric traces into phases of known types."""

from pathlib import Path
from typing import Annotated

import typer

from ...core import InputError
from ..output import Format, FormatOption, note, print_rows

EXAMPLES = """\b
Examples:
  tcplab phases job.csv --examples tasks.csv                   name each phase of a trace
  tcplab phases job.csv --examples tasks.csv --plot job.png    and draw them
  tcplab phases job.csv                                        only find where its level changes
  tcplab phases --examples tasks.csv --experiment results      measure how well the types are told apart

For the phases of TCP transfers in a capture, use `tcplab diagnose`.
"""


def command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[TRACE]...", help="CSV files with a row for each sample, or .ts files."),
    ] = None,
    examples: Annotated[
        list[Path] | None,
        typer.Option(
            "--examples", "-e", metavar="FILE", help="Traces with a 'label' column; may be repeated."
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the phases into a .png, .svg or .pdf file.")
    ] = None,
    experiment: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Join labelled traces at random, recognise them, and write a report. "
            "With no TRACE, the examples are held out in turn.",
        ),
    ] = None,
    runs: Annotated[int, typer.Option(min=1, max=100_000, help="The experiment's number of runs.")] = 300,
    shortest: Annotated[
        int | None,
        typer.Option(min=2, metavar="SAMPLES", help="The shortest phase. [default: from the examples]"),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the forest and of the experiment.")] = 0,
    format: FormatOption = Format.TABLE,
) -> None:
    """Cut numeric traces, such as power readings, into phases and name each one's type."""
    if experiment and not examples:
        raise InputError("--experiment needs labelled traces; give them with --examples")
    if experiment and plot:
        raise InputError("--experiment draws its own figures; leave out --plot")
    if not experiment and not files:
        raise InputError("name a trace to cut into phases, or use --experiment")

    if experiment:
        from ...analysis.phases.experiment import run_experiment
        from ...analysis.phases.figures import write_experiment

        result = run_experiment(examples or (), files or (), runs=runs, shortest=shortest, seed=seed)
        note(f"wrote {write_experiment(result, experiment)}")
        metrics = result.metrics()
        listed = [{"measure": name, "value": value} for name, value in metrics.items()]
        print_rows(listed if format is Format.TABLE else [metrics], format)
        return

    from ...analysis.phases.timelines import find_phases

    timelines = find_phases(files or (), examples or (), shortest=shortest, seed=seed)
    if not examples:
        note("without --examples, only changes of level are found, and no phase has a type")
    elif timelines.interleaved > 1:
        note(f"the examples hold {timelines.interleaved} signals that take turns; each is treated by itself")
    print_rows(timelines.rows(), format)
    if plot:
        from ...analysis.pages.figures import save_figure
        from ...analysis.phases.figures import MOST_DRAWN, draw_phases

        save_figure(draw_phases(timelines), plot)
        note(f"wrote {plot}" + f", with the first {MOST_DRAWN} traces" * (len(timelines.found) > MOST_DRAWN))
