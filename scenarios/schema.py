"""One run, fully decided: a network, its flows, what to capture, and what changes when."""

from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from ..core import fields
from ..core.drops import MAX_FLOWS
from ..core.errors import suggest
from ..core.targets import parse_target
from ..core.yamlfile import MistakeAt, Strict
from ..topologies import kinds
from ..topologies.blueprint import Port
from ..topologies.link import Lane
from ..topologies.network import Network, Path
from . import traffic
from .traffic.program import Program

SMALLEST_IPV6_MTU = 1280


def _check_target(text: str) -> str:
    parse_target(text)
    return text


class Hosts(Strict):
    """TCP settings for all hosts."""

    timestamps: bool = True
    sack: bool = True
    window_scaling: bool = True
    slow_start_after_idle: bool = True
    offloads: bool = False
    """TSO and GSO, so that the sender's capture shows packets of many segments."""


class Event(Strict):
    at: fields.Moment
    set: dict[str, Any]
    """New values by dotted path, such as `topology.bottleneck.rate` or `flows.download.write_rate`."""


class Scenario(Strict):
    name: fields.Name
    description: str = ""
    topology: Annotated[kinds.Topology, fields.by_kind(kinds.KINDS, "dumbbell")]
    hosts: Hosts = Hosts()
    flows: Annotated[list[Annotated[traffic.Flow, fields.by_kind(traffic.KINDS, "tcp")]], Field(min_length=1)]
    timeline: Annotated[list[Event], Field(max_length=1000)] = []
    capture: list[str] = []
    """Points besides the first flow's sender: `receiver`, `middle` (its first router) or a node's name."""
    targets: list[Annotated[str, AfterValidator(_check_target)]] = []
    """Quality-of-service targets for `tcplab qos`, such as `loss under 1%`."""
    min_bdp: Annotated[float, fields.number_in(*fields.PACKETS)] | None = None
    """A run whose first flow's path holds fewer packets is drawn again."""

    @cached_property
    def running(self) -> list[tuple[str, traffic.Flow]]:
        """Each flow once for each of its `count`, with a name of its own. The position is its number."""
        return [
            (f"{flow.name}-{copy + 1}" if flow.count > 1 else flow.name, flow)
            for flow in self.flows
            for copy in range(flow.count)
        ]

    @cached_property
    def network(self) -> Network:
        return Network(
            self.topology, {host for _, flow in self.running for host in (flow.source, flow.target)}
        )

    @cached_property
    def paths(self) -> list[Path]:
        ends = [(flow.source, flow.target) for _, flow in self.running]
        found = {pair: self.network.path(*pair) for pair in set(ends)}
        return [found[pair] for pair in ends]

    @cached_property
    def lanes(self) -> dict[int, Lane]:
        return self.network.lanes(self.paths[0].rtt)

    def bytes_held(self, path: Path) -> float:
        """What the path and its queues on the way there can hold."""
        return path.bdp_packets * path.frame + sum(self.lanes[lane].queue for lane in path.forward)

    @cached_property
    def capture_ports(self) -> dict[str, Port]:
        blueprint, first = self.network.blueprint, self.running[0][1]
        route = blueprint.route(first.source, first.target)
        entries = [blueprint.far_end(port) for port in route]
        known = {port.node: port for port in (*reversed(blueprint.ports), *entries, route[0])}
        known |= {"sender": route[0], "middle": entries[0], "receiver": entries[-1]}
        for index, point in enumerate(self.capture):
            if point not in known:
                raise MistakeAt(f"'{point}' is no capture point; {suggest(point, known)}", "capture", index)
        first_names = {known[point]: point for point in reversed(("sender", *self.capture))}
        for index, point in enumerate(self.capture):
            if (other := first_names[known[point]]) != point:
                raise MistakeAt(f"'{point}' is the same place as '{other}'; remove it", "capture", index)
        return {point: known[point] for point in ("sender", *self.capture)}

    @cached_property
    def seconds(self) -> float:
        """How long the run should take."""
        durations = [
            flow.expected_duration(path) for (_, flow), path in zip(self.running, self.paths, strict=True)
        ]
        return max(flow.start + time for (_, flow), time in zip(self.running, durations, strict=True) if time)

    @cached_property
    def packet_rate(self) -> float:
        """Data packets a second, summed over the shaped lanes."""
        offered = dict.fromkeys(self.lanes, 0.0)
        for (_, flow), path in zip(self.running, self.paths, strict=True):
            for lane in path.forward:
                offered[lane] += flow.offered_rate(path)
        widest = max(path.rate for path in self.paths)
        bits = sum(min(rate, 1.2 * (self.lanes[lane].rate or widest)) for lane, rate in offered.items())
        return bits / 8 / self.paths[0].frame

    @cached_property
    def beyond_the_kernel(self) -> str | None:
        """What kernel links could not do in this run."""
        for number, lane in self.lanes.items():
            for key in lane.settings.beyond_the_kernel:
                return f"'{key}'"
            if lane.rate != self.lanes[number ^ 1].rate:  # the truth needs each flow's share of the ACKs then
                return "a way back with a rate of its own"
        return None

    @property
    def runs_programs(self) -> bool:
        return any(isinstance(flow, Program) for _, flow in self.running)

    @model_validator(mode="after")
    def _be_possible(self) -> Self:
        if not 1 <= len(self.running) <= MAX_FLOWS:
            raise MistakeAt(f"a run has from 1 to {MAX_FLOWS} flows, not {len(self.running)}", "flows")
        if self.topology.ipv6 and self.topology.mtu < SMALLEST_IPV6_MTU:
            raise MistakeAt(f"IPv6 needs an MTU of at least {SMALLEST_IPV6_MTU}", "topology", "mtu")
        for index, flow in enumerate(self.flows):
            if flow.name in (other.name for other in self.flows[:index]):
                raise MistakeAt(f"two flows are named '{flow.name}'; rename one", "flows", index, "name")
            if flow.count:
                self._check_ends(index, flow)
        if not any(flow.time_limit for _, flow in self.running):
            raise MistakeAt("the run would never end; give a flow a 'duration', like '8 s'", "flows", 0)
        self._check_that_all_flows_show()
        if self.hosts.offloads and self.capture_ports["sender"].lane in self.lanes:
            raise MistakeAt("offloads need a plain link from the sender to a router", "hosts", "offloads")
        if self.topology.shaping == "kernel" and self.beyond_the_kernel:
            raise MistakeAt(f"kernel links cannot express {self.beyond_the_kernel}", "topology", "shaping")
        assert self.capture_ports
        return self

    def _check_that_all_flows_show(self) -> None:
        end = max(flow.start + flow.time_limit for _, flow in self.running if flow.time_limit)
        copies = {name for name, flow in self.running if flow.count > 1}
        for index, flow in enumerate(self.flows):
            if flow.count and flow.start >= end:
                raise MistakeAt(
                    "the other flows have ended by then; start earlier, or add a 'duration'",
                    "flows",
                    index,
                    "start",
                )
            if flow.count == 1 and flow.name in copies:
                raise MistakeAt(
                    f"'count' gives another flow the name '{flow.name}' too; rename one",
                    "flows",
                    index,
                    "name",
                )

    def _check_ends(self, index: int, flow: traffic.Flow) -> None:
        blueprint = self.network.blueprint
        for key, host in (("from", flow.source), ("to", flow.target)):
            if host not in blueprint.nodes:
                raise MistakeAt(
                    f"there is no host '{host}'; {suggest(host, blueprint.nodes)}", "flows", index, key
                )
        if flow.source not in blueprint.exits_toward(flow.target):
            raise MistakeAt(f"no links lead from '{flow.source}' to '{flow.target}'", "flows", index, "to")
        if not self.network.path(flow.source, flow.target).rate:
            raise MistakeAt(
                "no link on this flow's path has a rate; give one, like '10 Mbit/s'", "flows", index
            )
