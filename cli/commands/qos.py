"""`tcplab qos`: measure the quality of service, and say what the measurements prove."""

from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core import InputError
from ...core.files import replacing
from ..output import Format, FormatOption, note, print_rows, printable

if TYPE_CHECKING:
    from ...analysis.uncertainty.flows import FlowQos

EXAMPLES = """\b
Examples:
  tcplab qos slow.pcap --target "loss under 1%" --target "RTT over 100 ms for under 5% of packets"
  tcplab qos sender.pcap --receiver receiver.pcap --plot qos.png    one-way delay and jitter
  tcplab qos results                                                every run, against its scenario's targets
  tcplab qos --failures 1 --trials 6                                what bare counts can prove
"""

_FLOWS_IN_TABLE = 20


def command(
    sources: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[CAPTURE|RUN]...", help="Captures, runs or folders of runs."),
    ] = None,
    target: Annotated[
        list[str] | None, typer.Option("--target", "-t", help="Such as 'loss under 1%'. May be repeated.")
    ] = None,
    receiver: Annotated[
        Path | None, typer.Option(help="The same traffic, captured at the other end.")
    ] = None,
    window: Annotated[str | None, typer.Option(help="Judge each window of this length, like '10 s'.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw bounds and jitter to a .png, .svg or .pdf.")] = None,
    save: Annotated[Path | None, typer.Option(help="Write every flow to a .jsonl file as well.")] = None,
    failures: Annotated[int | None, typer.Option(help="With --trials: counts in place of a capture.")] = None,
    trials: Annotated[int | None, typer.Option(help="The number of independent trials.")] = None,
    prior_strength: Annotated[float, typer.Option(help="Higher is more cautious; 1 is Clopper-Pearson.")] = 2,
    level: Annotated[str, typer.Option(help="The interval's level.")] = "95%",
    burst: Annotated[
        float | None,
        typer.Option(
            help="Mean length of the bursts to allow for. [default: 5 for captures, none for counts]"
        ),
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Measure loss, delay, jitter and throughput, and judge targets as met, violated or undecided."""
    if failures is None and trials is None:
        if not sources:
            raise InputError("give a capture or a run, or counts with --failures and --trials")
        if receiver and len(sources) > 1:
            raise InputError("--receiver is the other end of one capture, but several were given")
        if save and save.suffix.lower() != ".jsonl":  # nor can a slip of the hand overwrite a capture
            raise InputError("the name for --save must end in .jsonl", save)
        from ...analysis.uncertainty.bursts import UNSEEN_BURST
        from ...analysis.uncertainty.flows import monitor_qos
        from ...analysis.uncertainty.monitor import Caution

        caution = Caution(prior_strength, _level(level), UNSEEN_BURST if burst is None else burst)
        found = (
            monitor_qos(path, target or (), receiver=receiver, caution=caution, warn=note) for path in sources
        )
        _report(chain.from_iterable(found), _seconds(window) if window else None, plot, save, format)
    elif failures is None or trials is None:
        raise InputError("--failures and --trials go together")
    elif sources or receiver or window or plot or save:
        raise InputError("counts take no capture, and none of --receiver, --window, --plot and --save")
    else:
        _report_counts(failures, trials, prior_strength, _level(level), burst, target or [], format)


def print_targets(dataset: Path, format: Format) -> None:
    """After a campaign: the verdicts on its scenarios' targets. They never mix with rows for a program."""
    from ...analysis.uncertainty.runs import judge_runs

    if not (rows := judge_runs(dataset)):
        return
    if format is Format.TABLE:
        print()
        print_rows(rows, format)
    for row in rows if format is not Format.TABLE else ():
        place = " ".join(filter(None, (row["scenario"], row["case"], row["flow"])))
        counts = ", ".join(f"{row[key]:,} {key}" for key in ("met", "violated", "undecided") if row[key])
        note(f"{place}: {row['target']}: {counts}")
    if all(row["flow"] for row in rows):
        note(f"'tcplab qos {dataset}' gives the evidence for each verdict")
    else:
        note("targets are judged on the TCP data in the sender's capture, which some of these runs lack")


def _level(text: str) -> float:
    try:
        return float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        raise InputError(f"--level takes a share like 0.95 or 95%, not '{text}'") from None


def _seconds(text: str) -> float:
    from ...core import units

    try:
        return units.parse(text, "s").value
    except ValueError as error:
        raise InputError(f"--window: {error}") from None


def _report_counts(
    failures: int,
    trials: int,
    strength: float,
    level: float,
    burst: float | None,
    texts: list[str],
    format: Format,
) -> None:
    from ...analysis.uncertainty import wording
    from ...analysis.uncertainty.counts import judge_counts

    result = judge_counts(failures, trials, texts, prior_strength=strength, level=level, burst=burst)
    if format is not Format.TABLE:
        print_rows([result] if format is Format.JSONL else wording.flat_rows(result), format)
        return
    verdicts = [
        (found["target"], wording.describe_target(found, level, "trial")) for found in result["targets"]
    ]
    _print_lines([*wording.describe_counts(result, level), *verdicts], indent="")
    if burst is None:
        note(
            "this takes the trials as independent; if failures come in bursts, add --burst with their length"
        )


def _report(
    flows: Iterator["FlowQos"], window: float | None, plot: Path | None, save: Path | None, format: Format
) -> None:
    from ...analysis.uncertainty.wording import flat_rows

    if not (first := list(islice(flows, 1))):
        note("no TCP flow carries data here")
        return
    flows = chain(first, flows)
    if plot:
        from ...analysis.pages.figures import save_figure
        from ...analysis.uncertainty.plots import MAX_FLOWS, draw_qos

        drawn = list(islice(flows, MAX_FLOWS + 1))
        save_figure(draw_qos(drawn), plot)
        note(f"wrote {plot}" + (f", with the first {MAX_FLOWS} flows" if len(drawn) > MAX_FLOWS else ""))
        flows = chain(drawn, flows)
    if save:
        flows = _saved(list(flows), window, save)
    shown = islice(flows, _FLOWS_IN_TABLE) if format is Format.TABLE else flows
    parts = _parts(shown, window)
    if format is Format.JSONL:
        print_rows((part.to_dict() for part in parts), format)
    elif format is Format.CSV:
        print_rows((row for part in parts for row in flat_rows(part.to_dict())), format)
    else:
        _print_flows(parts)
        if next(flows, None):
            note(f"these are the first {_FLOWS_IN_TABLE} flows; --format csv or jsonl gives all")


def _parts(flows: Iterable["FlowQos"], window: float | None) -> Iterator["FlowQos"]:
    return (part for flow in flows for part in (flow.windows(window) if window is not None else [flow]))


def _saved(flows: list["FlowQos"], window: float | None, file: Path) -> Iterator["FlowQos"]:
    with replacing(file) as draft, draft.open("w", encoding="utf-8") as stream, redirect_stdout(stream):
        print_rows((part.to_dict() for part in _parts(flows, window)), Format.JSONL)
    note(f"wrote {file}")
    return iter(flows)


def _print_flows(flows: Iterable["FlowQos"]) -> None:
    from ...analysis.uncertainty import wording

    for number, flow in enumerate(flows):
        result, level = flow.to_dict(), flow.caution.level
        print("\n" * bool(number) + printable(f"{flow.title}  {flow.start:.1f} to {flow.end:.1f} s"))
        _print_lines(list(wording.describe_measures(result, level)))
        for target, found in zip(flow.targets, result["targets"], strict=True):
            trial = "time slice" if target.metric == "throughput" else "packet"
            print(f"  {printable(target.text)}\n    {wording.describe_target(found, level, trial)}")


def _print_lines(lines: list[tuple[str, str]], indent: str = "  ") -> None:
    width = max((len(name) for name, _ in lines), default=0)
    for name, text in lines:
        print(f"{indent}{printable(name):<{width}}  {text}")
