"""The states that a run passes through as its events happen."""

from typing import Any

from pydantic import ValidationError

from ..core.yamlfile import MistakeAt, explain
from .edits import edited
from .schema import Scenario

EMULATOR_PACKET_RATE = 90_000
"""The data packets a second that the link emulator holds for one run: 1 Gbit/s of full frames."""


def states(content: dict[str, Any], context: Any) -> list[tuple[float, Scenario]]:
    """The scenario at time 0, and again after each event."""
    first = Scenario.model_validate(content, context=context)
    result = [(0.0, first)]
    content, _ = edited(content, "timeline", None)
    for index, event in sorted(enumerate(first.timeline), key=lambda item: item[1].at):
        if event.at >= max(flow.start + (flow.time_limit or 0) for _, flow in first.running):
            raise MistakeAt("this comes after the run has ended", "timeline", index, "at")
        for path, value in event.set.items():
            try:
                content, _ = edited(content, path, value)
            except ValueError as error:
                raise MistakeAt(str(error), "timeline", index, "set", path) from None
        try:
            later = Scenario.model_validate(content, context=context)
        except ValidationError as error:
            cause, place = explain(error)
            raise MistakeAt(f"{place[-1]}: {cause}", "timeline", index, "set") from None
        if fixed := _unchangeable(first, later):
            raise MistakeAt(f"{fixed} cannot change during a run", "timeline", index, "set")
        result.append((event.at, later))
    return result


def uses_kernel_links(states: list[tuple[float, Scenario]]) -> bool:
    shaping = states[0][1].topology.shaping
    if shaping != "auto":
        return shaping == "kernel"
    too_fast = any(state.packet_rate > EMULATOR_PACKET_RATE for _, state in states)
    return too_fast and not any(state.beyond_the_kernel for _, state in states)


def _unchangeable(first: Scenario, later: Scenario) -> str | None:
    if later.network.blueprint != first.network.blueprint:
        return "the network's shape"
    if later.topology.shaping != first.topology.shaping:
        return "'shaping'"
    if any(lane.settings.trace != later.lanes[number].settings.trace for number, lane in first.lanes.items()):
        return "a link's trace"
    for key in Scenario.model_fields.keys() - {"topology", "flows", "timeline"}:
        if getattr(first, key) != getattr(later, key):
            return f"'{key}'"
    if len(first.flows) != len(later.flows):
        return "the list of flows"
    for before, after in zip(first.flows, later.flows, strict=True):
        for key, value in before:
            if key not in before.LIVE and value != getattr(after, key, None):
                return f"a flow's '{key}'"
    return None
