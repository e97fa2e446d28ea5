"""`tcplab bench`: speed and memory on this machine, beside other tools."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from ..output import Format, FormatOption, note, print_rows

EXAMPLES = """\b
Examples:
  tcplab bench --list                 what there is
  tcplab bench scores                 reading captures, beside tcptrace
  tcplab bench scores --scale 0.1     the same on a tenth of the packets
"""


def command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="The benchmarks to run; all by default.")
    ] = None,
    scale: Annotated[float, typer.Option(help="Multiplies the size of the inputs. Targets hold at 1.")] = 1.0,
    plots: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Write the benchmarks' figures here.")
    ] = None,
    show_list: Annotated[bool, typer.Option("--list", help="Describe the benchmarks, and run none.")] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Measure speed and memory on inputs made for the purpose, in the temporary folder (TMPDIR)."""
    from ...workflows.bench import bench, benchmarks

    def rows() -> Iterator[dict[str, Any]]:
        for row in bench(names or (), scale, plots):
            note(f"{row['benchmark']}: {row['case']}: {row['value']:.3g} {row['unit']}")
            yield row

    if show_list:
        print_rows(({"benchmark": name, "measures": text} for name, text in benchmarks().items()), format)
    else:
        print_rows(rows(), format)
