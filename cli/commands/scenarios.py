import json
from typing import Annotated

import typer

from ...core import InputError
from ..output import Format, FormatOption, print_rows

EXAMPLES = """\b
Examples:
  tcplab scenarios                          list the shipped scenarios and campaigns
  tcplab scenarios rw > mine.yaml           start your own from one of them
  tcplab scenarios --schema > tcplab.json   for an editor, to complete and check scenario files
"""


def command(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Print this one's file.")] = None,
    schema: Annotated[
        bool, typer.Option("--schema", help="Print the JSON Schema of scenario files.")
    ] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """List the shipped scenarios, print one, or print the schema for editors."""
    from ... import scenarios

    if name and schema:
        raise InputError("give a name or --schema; one schema serves all scenarios")
    if schema:
        print(json.dumps(scenarios.json_schema(), indent=1))
    elif name:
        print(scenarios.shipped_text(name), end="")
    else:
        print_rows(scenarios.shipped_scenarios(), format)
