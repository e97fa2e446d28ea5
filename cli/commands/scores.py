"""`tcplab scores`: the periods of each flow in a capture, and their five scores."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...core import SCORES, InputError
from ..output import Format, FormatOption, note, print_rows, reading_progress

if TYPE_CHECKING:
    from ...collectors.records import Array

EXAMPLES = """\b
Examples:
  tcplab scores slow.pcap                       a table of periods and scores
  tcplab scores *.pcapng.gz --format jsonl      one object for each flow
  tcplab scores --rotated ring.pcap*            several files as one capture
  tcpdump -c 50000 -w - | tcplab scores -       from standard input
"""

_TABLE = ("sender", "receiver", "kind", "start", "end", "bytes", "Mbit/s", *SCORES)


def command(
    captures: Annotated[
        list[str],
        typer.Argument(
            metavar="CAPTURE...", help="pcap or pcapng, also as gzip, xz or zstd; - is standard input."
        ),
    ],
    rotated: Annotated[
        bool, typer.Option("--rotated", help="Read the files as one capture, in the order of their times.")
    ] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Cut each flow into periods, and give their five scores."""
    from ...collectors import rows as forms

    sources = [captures] if rotated else [[capture] for capture in captures]
    failed: list[InputError] = []
    reasons: set[str] = set()

    def rows() -> Iterator[dict[str, Any]]:
        for name, flows, periods in _ended_flows(sources, failed):
            if format is Format.JSONL:
                yield from forms.flow_objects(name, flows, periods)
                continue
            columns = {"file": [name] * len(periods), **forms.period_columns(flows, periods)}
            if format is Format.TABLE:
                columns["Mbit/s"] = columns["throughput"] / 1e6
                reasons.update(columns["reasons"])
            yield from forms.as_rows(columns)

    table = ("file", *_TABLE) if len(sources) > 1 else _TABLE
    print_rows(rows(), format, table if format is Format.TABLE else None)
    for reason in sorted({part for joined in reasons if joined for part in joined.split("; ")}):
        note(f"some scores are missing: {reason}")
    if failed:
        raise typer.Exit(InputError.exit_status)


def _ended_flows(
    sources: list[list[str]], failed: list[InputError]
) -> Iterator[tuple[str, "Array", "Array"]]:
    """Flows with their periods, as they end. One bad file does not stop the others."""
    from ...collectors import scan

    for paths in sources:
        found = False
        try:
            with reading_progress(paths[0]) as progress:
                for batch in scan(paths, warn=note, progress=progress):
                    if len(batch.periods):
                        found = True
                        yield paths[0], batch.flows.compress(batch.flows["last"]), batch.periods
        except InputError as error:
            note(str(error))
            failed.append(error)
        else:
            if not found:
                note(
                    f"{paths[0]}: none of its TCP packets carries data; was only the ACKs' direction captured?"
                )
