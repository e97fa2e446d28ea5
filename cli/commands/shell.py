from typing import Annotated

import typer

EXAMPLES = """\b
Examples:
  tcplab shell ub                                  then: sender ping -c 3 receiver
  tcplab shell mine.yaml --run 3                   the network that the fourth run gets
  printf 'set bottleneck.loss 1%%\\niperf\\n' | tcplab shell ub
"""


def command(
    scenario: Annotated[str, typer.Argument(metavar="SCENARIO", help="A YAML file or a shipped name.")],
    run: Annotated[int, typer.Option(metavar="N", min=0, help="Take this run of a sweep, from 0.")] = 0,
    part: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take this scenario of a campaign.")
    ] = None,
) -> None:
    """Open Mininet's prompt in a scenario's network, to use ping, iperf3, ss and tcpdump there."""
    from ...scenarios import open_shell

    open_shell(scenario, run=run, part=part)
