import textwrap
from dataclasses import asdict

import typer

from ..output import Format, FormatOption, note, print_rows

EXAMPLES = """\b
Examples:
  tcplab doctor                     takes about half a minute; leave the machine idle meanwhile
  tcplab doctor --format jsonl      with the measured figures as numbers
"""


def command(format: FormatOption = Format.TABLE) -> None:
    """Measure what this machine can emulate, and say how to mend what it cannot."""
    from ...scenarios.checkup import examine

    findings = []
    for finding in examine():
        findings.append(finding)
        if format is Format.TABLE:
            print(f"{finding.status:8} {finding.check:27} {finding.found}", flush=True)
            if finding.remedy:
                print(textwrap.indent(finding.remedy, " " * 11), flush=True)
    if format is not Format.TABLE:
        print_rows(map(asdict, findings), format, ["check", "status", "found", "remedy"])
    if any(finding.status == "fail" for finding in findings):
        note("this machine cannot record runs as it is; diagnose, scores and train work without labs")
        raise typer.Exit(1)
    note("this machine can record runs")
