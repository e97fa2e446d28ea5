"""`tcplab diagnose`: what limited each transfer in a capture, with evidence and advice."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...core import InputError, words
from ..output import Format, FormatOption, note, print_rows, printable, reading_progress

if TYPE_CHECKING:
    from ...analysis.diagnosis import Diagnosis

EXAMPLES = """\b
Examples:
  tcplab diagnose slow.pcap                           the cause, the evidence and what to change
  tcplab diagnose slow.pcap --html slow.html          the same with graphs, as one page
  tcplab diagnose big.pcapng --port 443 --min-size 1MB
  tcplab diagnose after.pcap --before before.pcap     did the change help?
  tcplab diagnose *.pcap.gz --format jsonl            one object for each flow
  tcpdump -U -w - | tcplab diagnose --follow -        each change of cause, as it happens
"""


def command(
    captures: Annotated[
        list[str],
        typer.Argument(
            metavar="CAPTURE...", help="pcap or pcapng, also as gzip, xz or zstd; - is standard input."
        ),
    ],
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write one page with graphs, which works offline."),
    ] = None,
    before: Annotated[
        str | None,
        typer.Option(metavar="CAPTURE", help="Compare with this earlier capture of the transfers."),
    ] = None,
    host: Annotated[
        list[str] | None,
        typer.Option(metavar="ADDRESS", help="Only flows to or from this address or network; repeatable."),
    ] = None,
    port: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Only flows to or from this port; repeatable.")
    ] = None,
    min_size: Annotated[
        str, typer.Option(metavar="SIZE", show_default=False, help="Only flows this large, like 1MB.")
    ] = "0",
    top: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many flows the table and the page show one by one.")
    ] = 10,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A model from 'tcplab train', for the shipped one.")
    ] = None,
    rotated: Annotated[
        bool, typer.Option("--rotated", help="Read the files as one capture, in the order of their times.")
    ] = False,
    follow: Annotated[
        bool, typer.Option("--follow", help="Report each change of cause as it happens, from a live capture.")
    ] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Name what limited each transfer in a capture, with the evidence and what to change."""
    from ...analysis import diagnosis
    from ...analysis.diagnosis.model import model_for_diagnosis
    from ...analysis.diagnosis.selection import Selection

    sources = [captures] if rotated else [[capture] for capture in captures]
    if before and len(sources) > 1:
        raise InputError("--before compares with one capture; add --rotated if these files are parts of one")
    if [*captures, before].count("-") > 1:
        raise InputError("standard input can be read only once")
    if follow and (html or before or len(sources) > 1):
        raise InputError("--follow reads one capture, and goes with neither --html nor --before")
    if html:
        diagnosis.check_page_path(html)
    filters: dict[str, Any] = {"host": host or (), "port": port or (), "min_size": min_size}
    selection = Selection(**filters)  # a mistake here is reported once, and not for each file
    chosen_model = model_for_diagnosis(model)
    if follow:
        from ...analysis.phases import follow as live

        _print_live(
            live.follow(sources[0], model=chosen_model, selection=selection, warn=note), live.line, format
        )
        return

    def diagnosed(paths: list[str]) -> "Diagnosis":
        with reading_progress(paths[0]) as progress:
            found = diagnosis.diagnose(paths, model=chosen_model, warn=note, progress=progress, **filters)
        if not len(found):
            note(f"{found.name}: {_why_empty(found)}")
        return found

    if before:
        comparison = diagnosis.compare(diagnosed([before]), diagnosed(sources[0]), top)
        if format is not Format.TABLE:
            print_rows(comparison.rows(), format)
        elif comparison.pairs:
            print(comparison)
        if html:
            comparison.write_html(html)
            note(f"the page is {html}")
        return

    for_page: list[Diagnosis] = []
    failed: list[InputError] = []

    def diagnoses() -> Iterator["Diagnosis"]:
        """One bad file does not stop the others."""
        for paths in sources:
            try:
                found = diagnosed(paths)
            except InputError as error:
                note(str(error))
                failed.append(error)
                continue
            for_page.extend([found] if html else [])
            yield found

    _print(diagnoses(), format, top, named=len(sources) > 1)
    if html and for_page:
        diagnosis.write_html(html, for_page, top)
        note(f"the page is {html}")
    if failed:
        raise typer.Exit(InputError.exit_status)


def _why_empty(found: "Diagnosis") -> str:
    if found.filtered_out:
        return f"the filters match none of its {words.count(found.filtered_out, 'flow')}"
    return "none of its TCP packets carries data; was only the ACKs' direction captured?"


def _print_live(
    rows: Iterator[dict[str, Any]], line: Callable[[dict[str, Any]], str], format: Format
) -> None:
    def flushed() -> Iterator[dict[str, Any]]:
        for row in rows:
            yield row | {"evidence": "; ".join(row["evidence"])} if format is Format.CSV else row
            sys.stdout.flush()

    with suppress(KeyboardInterrupt):  # the usual way to stop following
        if format is Format.TABLE:
            sys.stdout.writelines(line(row) + "\n" for row in flushed())
        else:
            print_rows(flushed(), format)


def _print(diagnoses: Iterator["Diagnosis"], format: Format, top: int, named: bool) -> None:
    if format is Format.JSONL:
        print_rows((flow for found in diagnoses for flow in found.objects()), format)
    elif format is Format.CSV:
        print_rows((row for found in diagnoses for row in found.rows()), format)
    else:
        for place, found in enumerate(found for found in diagnoses if len(found)):
            heading = "\n" * bool(place) + f"== {printable(found.name)}\n"
            print(heading * named + found.summary(top), flush=True)
