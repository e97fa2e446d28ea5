"""A scenario's network that stays up, and whose links can be changed."""

import contextlib
import random
from pathlib import Path
from typing import Any

from ...core import InputError, TcplabError, words
from ...core.yamlfile import MistakeAt
from ...topologies import mininet_net
from ...topologies.emulator import Emulator, Wires
from ...topologies.iproute import run_batch
from ...topologies.link import Lane
from ...topologies.namespace import Namespace
from .. import timeline
from ..edits import edited
from ..hosts import set_up_hosts

_RING_BYTES = 2**24  # for any burst of a link that may be made faster later


class LiveNetwork:
    def __init__(self, content: dict[str, Any], traces: dict[str, list[int]], seed: int) -> None:
        self._content, _ = edited(content, "timeline", None)
        self._context = {"read_trace": lambda name: traces.get(name, [1])}
        self.scenario = timeline.states(self._content, self._context)[0][1]
        blueprint = self.scenario.network.blueprint
        self.mininet = mininet_net.build(blueprint)
        self._nodes: dict[str, Namespace] = {name: self.mininet[name].namespace for name in blueprint.nodes}
        set_up_hosts([self.scenario], self._nodes)
        self._choose_congestion_control()
        for name in blueprint.nodes:
            # Mininet would ask ifconfig, before it puts an address in the place of a node's name.
            interface = self.mininet[name].defaultIntf()
            interface.updateIP = interface.IP
        self._wires = Wires(blueprint, Namespace.of("self"), 2 ** (_RING_BYTES // blueprint.mtu).bit_length())
        self._emulator, generator = Emulator(blueprint.mtu), random.Random(seed)
        self._lanes = {
            number: self._emulator.open(self._wires, number, lane, generator.getrandbits(62))
            for number, lane in self.scenario.lanes.items()
        }

    @property
    def wanted_congestion_control(self) -> str:
        return str(getattr(self.scenario.running[0][1], "congestion_control", "cubic"))

    @property
    def default_congestion_control(self) -> str:
        with self._nodes[self.scenario.running[0][1].source].entered():
            return Path("/proc/sys/net/ipv4/tcp_congestion_control").read_text().strip()

    def _choose_congestion_control(self) -> None:
        # A namespace's default must be in the machine's tcp_allowed_congestion_control; a socket's need not.
        with contextlib.suppress(OSError, TcplabError):
            for node in self._nodes.values():
                node.set_sysctls({"ipv4/tcp_congestion_control": self.wanted_congestion_control})

    def change(self, path: str, value: Any) -> None:
        """As an event of a timeline would. A value of None removes the setting."""
        path = f"topology.{path.removeprefix('topology.')}"
        with_event, _ = edited(self._content, "timeline", [{"at": "0 s", "set": {path: value}}])
        try:
            self.scenario = timeline.states(with_event, self._context)[-1][1]
        except MistakeAt as error:
            raise InputError(str(error)) from None
        self._content, _ = edited(self._content, path, value)
        for number, lane in self.scenario.lanes.items():
            self._lanes[number].configure(lane)
        set_up_hosts([self.scenario], self._nodes)

    def restore_routes(self, node: str) -> None:
        """Linux forgets an interface's routes and neighbours when it goes down. Those still down stay so."""
        for command in mininet_net.addressing(self.scenario.network.blueprint, node):
            if not command.startswith("link "):
                with contextlib.suppress(TcplabError):
                    run_batch("ip", [command.replace(" add ", " replace ")], self._nodes[node])

    def describe_links(self) -> list[str]:
        lines = []
        for number, lane in self.scenario.lanes.items():
            backlog, _, served, dropped, *_ = self._lanes[number].counters(0)
            lines.append(
                f"{self.scenario.network.lane_name(number)}: {', '.join(_settings(lane))} | "
                f"{words.size(backlog)} queued, {words.size(served)} sent, {int(dropped):,} dropped"
            )
        return lines


def _settings(lane: Lane) -> list[str]:
    way = lane.settings
    parts = {
        words.rate(lane.rate) + " on average" * bool(way.trace): lane.rate,
        f"delay {words.duration(lane.delay)}": True,
        f"{way.discipline} queue {words.size(lane.queue)}": lane.rate,
        "ECN": way.ecn,
        f"burst {words.size(lane.burst)}": lane.burst,
        f"policer {words.rate(lane.policer_rate)}": lane.policer_rate,
        f"loss {way.loss * 100:g} %": way.loss,
        f"jitter {words.duration(way.jitter)}": way.jitter,
        f"reorder {way.reorder * 100:g} %": way.reorder,
        f"batch {words.duration(way.batch)}": way.batch,
    }
    return [text for text, applies in parts.items() if applies]
