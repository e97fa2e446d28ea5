"""A planned run as plain data, which can travel to the engine or to another machine."""

import json
from typing import Any, TypedDict

from ..core import TcplabError
from ..labeling.runs import run_stamp
from . import draws
from .schema import Scenario
from .sweep import Plan

_LANE_NUMBERS = ("rate", "delay", "queue", "burst", "policer_rate", "policer_burst")


class RunsFailed(TcplabError):
    """Some runs failed at every attempt, and all others are done."""


class Job(TypedDict):
    record: dict[str, Any]
    """The part of run.json that is known beforehand."""
    traces: dict[str, list[int]]
    packet_rate: float
    seconds: float


def job_for(plan: Plan, name: str) -> Job:
    scenario = plan.scenario
    record = run_stamp() | {
        "run": name,
        "index": plan.index,
        "seed": plan.seed,
        "case": plan.case,
        "path": plan.path,
        "varied": plan.varied,
        "parameters": {path: _as_column(value) for path, value in plan.varied.items()},
        "scenario": plan.content | {"name": scenario.name, "targets": scenario.targets},
        "topology": _topology(scenario),
        "flows": _flows(scenario),
        "capture_points": {point: port.node for point, port in scenario.capture_ports.items()},
    }
    return Job(record=record, traces=plan.traces, packet_rate=plan.packet_rate, seconds=scenario.seconds)


def _as_column(value: Any) -> float | str | None:
    """Rates, times and bytes become numbers in base units. A size in `bdp` or `%` keeps its number."""
    if value is None or isinstance(value, dict | list):
        return json.dumps(value) if value else None
    try:
        return draws.quantity(value).value
    except ValueError:
        return str(value)


def _topology(scenario: Scenario) -> dict[str, Any]:
    network = scenario.network
    return {
        "nodes": {node: network.blueprint.address(node) for node in network.blueprint.nodes},
        "links": [[cable.a, cable.b] for cable in network.blueprint.cables],
        "mtu": network.blueprint.mtu,
        "lanes": [
            {"lane": number, "name": network.lane_name(number)}
            | {name: getattr(lane, name) for name in _LANE_NUMBERS}
            | lane.settings.model_dump(include={"discipline", "ecn", "loss", "jitter", "reorder", "batch"})
            for number, lane in scenario.lanes.items()
        ],
    }


def _flows(scenario: Scenario) -> list[dict[str, Any]]:
    described = []
    for (name, flow), path in zip(scenario.running, scenario.paths, strict=True):
        narrowest = next(number for number in path.forward if scenario.lanes[number].rate == path.rate)
        described.append({
            "name": name, "kind": flow.kind, "from": flow.source, "to": flow.target, "expect": flow.expect,
            "rate": path.rate, "rtt": path.rtt, "queue": scenario.lanes[narrowest].queue, "frame": path.frame,
            "bottleneck": scenario.network.lane_name(narrowest), "forward": path.forward, "reverse": path.reverse,
        })  # fmt: skip
    return described
