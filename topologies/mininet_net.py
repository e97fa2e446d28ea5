"""Builds a blueprint with Mininet. It must run inside a sandbox, whose network holds the wires."""

import json
import subprocess
import sys
import time
import types
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..core import TcplabError
from .blueprint import Blueprint, Port
from .iproute import run_batch
from .namespace import Namespace

# Mininet imports distutils, which left Python in 3.12, only to compare versions of Open vSwitch.
sys.modules["distutils.version"] = types.ModuleType("distutils.version")
vars(sys.modules["distutils.version"])["StrictVersion"] = None

from mininet.link import Intf, Link  # noqa: E402
from mininet.net import Mininet  # noqa: E402
from mininet.node import Host  # noqa: E402

_CARRIER_TIMEOUT = 20.0


class LabNode(Host):  # type: ignore[misc]
    """A host or router that needs neither mnexec, which PyPI's Mininet lacks, nor ifconfig."""

    isSetup = True

    def _popen(self, cmd: list[str], **params: Any) -> Any:
        if cmd[:2] == ["mnexec", "-cdn"]:
            cmd = ["unshare", "--net", "--mount", *cmd[2:]]
        elif cmd[:2] == ["mnexec", "-da"]:
            cmd = ["nsenter", "--target", cmd[2], "--net", "--mount", "--wd", *cmd[3:]]
        params.update(start_new_session=True, close_fds=True)
        return subprocess.Popen(cmd, **params)

    def startShell(self, mnopts: str | None = None) -> None:
        super().startShell(mnopts)
        self.namespace = Namespace.of(self.pid)

    def cmd(self, *args: Any, **kwargs: Any) -> Any:
        return super().cmd(*args, **(kwargs | {"printPid": False}))

    def sendCmd(self, *args: Any, **kwargs: Any) -> None:
        super().sendCmd(*args, **(kwargs | {"printPid": False}))

    def config(self, **_params: Any) -> dict[str, Any]:
        return {}


class LabInterface(Intf):  # type: ignore[misc]
    def config(self, **_params: Any) -> dict[str, Any]:
        return {}

    def isUp(self, setUp: bool = False) -> bool:
        return (
            "UP" in json.loads(run_batch("ip", [f"link show {self.name}"], self.node.namespace))[0]["flags"]
        )

    def ifconfig(self, *args: str) -> str:
        """Mininet's `link a b up` and `down` come through here."""
        return run_batch("ip", [f"link set {self.name} {' '.join(args)}"], self.node.namespace).strip()


class PlainLink(Link):  # type: ignore[misc]
    """A veth pair, with no limit and no delay."""

    def __init__(
        self, node1: LabNode, node2: LabNode, ends: tuple[Port, Port], mtu: int, **params: Any
    ) -> None:
        self.ends, self.mtu = ends, mtu
        super().__init__(node1, node2, intfName1=ends[0].interface, intfName2=ends[1].interface, **params)

    def describe(self, port: Port, node: LabNode) -> str:
        return f"name {port.interface} address {port.mac} mtu {self.mtu} netns {node.pid}"

    def makeIntfPair(self, *names_addresses_nodes: Any, **_options: Any) -> None:
        run_batch("ip", self.commands(*map(self.describe, self.ends, names_addresses_nodes[4:6])))

    def commands(self, first: str, second: str) -> list[str]:
        return [f"link add {first} type veth peer {second}"]


class EmulatedLink(PlainLink):
    """Each end is a veth whose peer, the wire, stays in the sandbox, where the link emulator joins the two."""

    def __init__(self, node1: LabNode, node2: LabNode, wires: list[str], **params: Any) -> None:
        self.wires = wires
        super().__init__(node1, node2, **params)

    def commands(self, first: str, second: str) -> list[str]:
        return [
            command
            for wire, end in zip(self.wires, (first, second), strict=True)
            for command in (
                f"link add {end} type veth peer name {wire} mtu {self.mtu}",
                f"link set {wire} up",
            )
        ]


def build(blueprint: Blueprint) -> Any:
    """A running Mininet network, with static routes and neighbours so that no first packet waits."""
    Mininet.inited = True  # its own initialisation rewrites the machine's sysctls
    _silence_ipv6(Namespace.of("self"))
    net = Mininet(host=LabNode, intf=LabInterface, controller=None, build=False)
    for name in blueprint.built_nodes:
        _prepare(net.addHost(name, ip=None).namespace, blueprint)
    for index, cable in enumerate(blueprint.cables):
        if not cable.shaped and {cable.a, cable.b} & set(blueprint.bypassed):
            continue
        planned = blueprint.ports[2 * index : 2 * index + 2]
        first, second = ends = tuple(map(blueprint.stand_in, planned))
        kind = (
            {"cls": EmulatedLink, "wires": [port.wire for port in planned]}
            if cable.shaped
            else {"cls": PlainLink}
        )
        link = net.addLink(
            first.node, second.node, ends=ends, mtu=blueprint.mtu, addr1=first.mac, addr2=second.mac, **kind
        )
        for port, interface in zip(ends, (link.intf1, link.intf2), strict=True):
            interface.ip = port.address(blueprint.ip_version)
            # The emulator copies frames as they are, so each must be of wire size and carry its checksum.
            interface.node.namespace.set_offloads(
                port.interface, tso=False, gso=False, checksum=not cable.shaped
            )
    net.build()
    for name in blueprint.built_nodes:
        run_batch("ip", addressing(blueprint, name), net[name].namespace)
    for name in blueprint.built_nodes:
        _wait_for_carrier(net[name].namespace, blueprint.mtu)
    return net


def _silence_ipv6(namespace: Namespace) -> None:
    if Path("/proc/sys/net/ipv6").exists():
        namespace.set_sysctls({"ipv6/conf/default/disable_ipv6": 1})


def _prepare(namespace: Namespace, blueprint: Blueprint) -> None:
    if blueprint.ip_version == 6:
        namespace.set_sysctls({
            "ipv6/conf/default/disable_ipv6": 0, "ipv6/conf/default/accept_dad": 0,
            "ipv6/conf/default/addr_gen_mode": 1, "ipv6/conf/all/forwarding": 1,
        })  # fmt: skip
    else:
        _silence_ipv6(namespace)
        namespace.set_sysctls(
            {"ipv4/ip_forward": 1, "ipv4/conf/all/rp_filter": 0, "ipv4/conf/default/rp_filter": 0}
        )


def addressing(blueprint: Blueprint, node: str) -> Iterable[str]:
    version = blueprint.ip_version
    yield "link set lo up"
    for port in blueprint.ports_of(node):
        far, mac = blueprint.far_end(port), blueprint.next_stop(port).mac
        yield f"address add {port.address(version)}/{64 if version == 6 else 24} dev {port.interface}"
        yield f"link set {port.interface} up"
        yield f"neighbour add {far.address(version)} lladdr {mac} dev {port.interface} nud permanent"
    neighbours = {blueprint.far_end(port).address(version) for port in blueprint.ports_of(node)}
    for target in blueprint.ports:
        way = blueprint.exits_toward(target.node).get(node)
        if way and target.address(version) not in neighbours:
            yield f"route add {target.address(version)} via {blueprint.far_end(way).address(version)}"


def _wait_for_carrier(namespace: Namespace, mtu: int) -> None:
    deadline = time.monotonic() + _CARRIER_TIMEOUT
    while True:
        links = json.loads(run_batch("ip", ["link show type veth"], namespace))
        # Some versions of ip print an empty object for each link that the filter leaves out.
        if all(link["operstate"] == "UP" and link["mtu"] == mtu for link in links if link):
            return
        if time.monotonic() > deadline:
            raise TcplabError("a lab's interfaces did not come up")
        time.sleep(0.02)
