"""A topology worked out into plain numbers: its blueprint, its lanes, and the path between two hosts."""

from collections.abc import Collection
from dataclasses import dataclass

from .blueprint import Blueprint, Cable
from .kinds import Topology
from .link import ETHERNET_HEADER, Lane

TCP_HEADER = 32  # with the timestamps option


@dataclass(frozen=True)
class Path:
    forward: list[int]
    """The shaped lanes on the way there."""
    reverse: list[int]
    rate: float
    """Of the narrowest lane on the way there, in bit/s; zero if none has a limit."""
    rtt: float
    frame: int
    segment: int
    """The payload of a full frame."""

    @property
    def goodput(self) -> float:
        return self.rate * self.segment / self.frame

    @property
    def bdp_packets(self) -> float:
        return self.rate / 8 * self.rtt / self.frame


class Network:
    def __init__(self, topology: Topology, used_hosts: Collection[str]) -> None:
        self._edges = topology.edges(used_hosts)
        cables = tuple(Cable(edge.a, edge.b, edge.link is not None) for edge in self._edges)
        self.blueprint = Blueprint(cables, topology.mtu, 6 if topology.ipv6 else 4)

    def lane_name(self, lane: int) -> str:
        port = self.blueprint.ports[lane]
        return f"{port.node}>{self.blueprint.far_end(port).node}"

    def lanes(self, path_rtt: float) -> dict[int, Lane]:
        """The shaped lanes. A queue of `1 bdp` holds what its own link sends in `path_rtt`."""
        return {
            2 * index + side: Lane.of(way, delay, path_rtt, self.blueprint.mtu)
            for index, edge in enumerate(self._edges)
            if edge.link
            for side, (way, delay) in enumerate(zip(edge.link.directions(), edge.link.delays(), strict=True))
        }

    def path(self, source: str, target: str) -> Path:
        lanes = self.lanes(path_rtt=0.0)
        forward, reverse = (
            [port.lane for port in self.blueprint.route(*ends) if port.lane in lanes]
            for ends in ((source, target), (target, source))
        )
        mtu = self.blueprint.mtu
        return Path(
            forward,
            reverse,
            rate=min((lanes[lane].rate for lane in forward if lanes[lane].rate), default=0.0),
            rtt=sum(lanes[lane].delay for lane in forward + reverse),
            frame=mtu + ETHERNET_HEADER,
            segment=mtu - TCP_HEADER - (40 if self.blueprint.ip_version == 6 else 20),
        )
