"""The shape of a network, with its addresses and routes. Runs with equal blueprints can share a lab."""

from collections import deque
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple


class Cable(NamedTuple):
    a: str
    b: str
    shaped: bool


class Port(NamedTuple):
    """One end of a cable. Packets sent from it travel in lane `2 * cable + side`."""

    node: str
    interface: str
    cable: int
    side: int

    @property
    def lane(self) -> int:
        return 2 * self.cable + self.side

    @property
    def mac(self) -> str:
        return f"02:00:00:00:{self.cable:02x}:{self.side + 1:02x}"

    @property
    def wire(self) -> str:
        """On a shaped cable, the interface at which the link emulator meets this port."""
        return f"wire{self.lane}"

    def address(self, ip_version: int) -> str:
        if ip_version == 6:
            return f"fd00:{self.cable + 1}::{self.side + 1}"
        return f"10.0.{self.cable + 1}.{self.side + 1}"


class Blueprint(NamedTuple):
    cables: tuple[Cable, ...]
    mtu: int
    ip_version: int
    bypassed: tuple[str, ...] = ()
    """Routers that are left unbuilt; the host behind each one plugs into the router's shaped cable."""

    def bypassing_idle_routers(self, needed: Collection[str]) -> "Blueprint":
        """A router between one host's plain cable and a shaped one changes nothing, and doubles the cost."""

        def is_idle(node: str) -> bool:
            ports = self.ports_of(node)
            behind = [self.far_end(port).node for port in ports if not self.cables[port.cable].shaped]
            return len(ports) == 2 and len(behind) == 1 and len(self.ports_of(behind[0])) == 1

        return self._replace(
            bypassed=tuple(node for node in self.nodes if node not in needed and is_idle(node))
        )

    @property
    def built_nodes(self) -> list[str]:
        return [node for node in self.nodes if node not in self.bypassed]

    def stand_in(self, port: Port) -> Port:
        """The port itself or, on a bypassed router, the port that lies beyond the router."""
        if port.node not in self.bypassed:
            return port
        return next(self.far_end(other) for other in self.ports_of(port.node) if other != port)

    def next_stop(self, port: Port) -> Port:
        """The first built port that a frame sent from here reaches."""
        return self.stand_in(self.stand_in(self.far_end(port)))

    @property
    def ports(self) -> tuple[Port, ...]:
        """In the order of their lanes."""
        return _ports(self.cables)

    @property
    def nodes(self) -> list[str]:
        return list(dict.fromkeys(port.node for port in self.ports))

    def ports_of(self, node: str) -> list[Port]:
        return [port for port in self.ports if port.node == node]

    def far_end(self, port: Port) -> Port:
        return self.ports[port.lane ^ 1]

    def address(self, node: str) -> str:
        return self.ports_of(node)[0].address(self.ip_version)

    def exits_toward(self, target: str) -> dict[str, Port]:
        """For each node that can reach `target`, the port on a shortest way there."""
        return _exits(self.cables, target)

    def route(self, source: str, target: str) -> list[Port]:
        """The ports that a packet leaves through, in order."""
        exits, ports = self.exits_toward(target), []
        while source != target:
            ports.append(exits[source])
            source = self.far_end(ports[-1]).node
        return ports


@lru_cache(maxsize=64)
def _ports(cables: tuple[Cable, ...]) -> tuple[Port, ...]:
    ports: list[Port] = []
    for index, cable in enumerate(cables):
        for side, node in enumerate((cable.a, cable.b)):
            earlier = sum(port.node == node for port in ports)
            ports.append(Port(node, f"{node}-eth{earlier}", index, side))
    return tuple(ports)


@lru_cache(maxsize=1024)
def _exits(cables: tuple[Cable, ...], target: str) -> dict[str, Port]:
    ports = _ports(cables)
    exits: dict[str, Port] = {}
    reached = deque([target])
    while reached:
        node = reached.popleft()
        for far in (ports[port.lane ^ 1] for port in ports if port.node == node):
            if far.node != target and far.node not in exits:
                exits[far.node] = far
                reached.append(far.node)
    return exits
