"""What the diagnoser makes of a run, from its sender's capture alone."""

from ...labeling import Interval
from ..diagnosis import diagnose
from .measures import MeasuredRun


def diagnosed(measured: MeasuredRun) -> dict[str, list[Interval]]:
    """By flow name, on the run's clock. Empty if the campaign did not keep its captures."""
    capture = measured.run.captures.get("sender")
    names = {(flow.sender, flow.receiver): flow.name for flow in measured.run.flows}
    found: dict[str, list[Interval]] = {}
    for flow in diagnose(capture) if capture and names else ():
        if name := names.get((flow.sender, flow.receiver)):
            origin = flow.facts["first_packet"]
            found.setdefault(name, []).extend(
                Interval(origin + verdict.start, origin + verdict.end, verdict.cause.value, "")
                for verdict in flow.periods
            )
    return found
