"""Plain links made of the kernel's own parts: netem for delay and loss, then htb and a byte queue.

    wire -- bridge -- veth == veth -- bridge -- wire

Netem sits on the inner pair and the queue on the far wire, so that packets under way take no room in the queue.
"""

import json
import math
import socket
import struct
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..core import TcplabError, netlink
from .blueprint import Blueprint
from .iproute import run_batch
from .link import ETHERNET_HEADER, Lane
from .namespace import Namespace

_GET_QUEUES, _STATISTICS, _BASIC, _QUEUE = 38, 7, 1, 3
_MESSAGE = struct.Struct("4xiIII")
_ROOT = 0xFFFFFFFF
_PACKETS_UNDER_WAY = 10_000_000
_BURST_SECONDS = 0.001  # htb loses rate when its timer is later than its burst lasts
_UNLIMITED = 1e11


class Counters(NamedTuple):
    backlog: int
    served: int
    dropped: int


class KernelLinks:
    """They stay for as long as the lab does."""

    def __init__(self, blueprint: Blueprint, wires: Namespace, with_netem: bool) -> None:
        self._blueprint, self._wires, self._with_netem = blueprint, wires, with_netem
        lanes = [port.lane for port in blueprint.ports if blueprint.cables[port.cable].shaped]
        run_batch("ip", (command for lane in lanes for command in self._plumbing(lane)), wires)
        with wires.entered():
            self._channel = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)
            self._lane_of = {socket.if_nametoindex(self._exit(lane)): lane for lane in lanes}
        self._verb = "add"

    def _exit(self, lane: int) -> str:
        return self._blueprint.ports[lane ^ 1].wire

    def _plumbing(self, lane: int) -> Iterator[str]:
        mtu = self._blueprint.mtu
        if lane % 2 == 0:
            yield f"link add name inner{lane} mtu {mtu} type veth peer name inner{lane + 1} mtu {mtu}"
        yield f"link add name joint{lane} up type bridge mcast_snooping 0"
        yield f"link set inner{lane} master joint{lane} up"
        yield f"link set {self._blueprint.ports[lane].wire} master joint{lane}"

    def configure(self, lanes: Mapping[int, Lane]) -> None:
        run_batch("tc", (line for item in lanes.items() for line in self._settings(*item)), self._wires)
        self._verb = "change"
        self._read_back(lanes)

    def _read_back(self, lanes: Mapping[int, Lane]) -> None:
        """Not every version of tc shows a class as JSON, so the rate is checked by what each run achieves."""
        shown = json.loads(run_batch("tc", ["qdisc show"], self._wires))
        options = {(queue["dev"], queue["kind"]): queue.get("options", {}) for queue in shown}
        for number, lane in lanes.items():
            netem = options.get((f"inner{number}", "netem"), {})
            for name, wanted, found in (
                ("delay", lane.delay, netem.get("delay", {}).get("delay", 0)),
                ("loss", lane.settings.loss, netem.get("loss-random", {}).get("loss", 0)),
                ("queue", lane.queue, options[self._exit(number), "bfifo"]["limit"] * bool(lane.queue)),
            ):
                if not math.isclose(found, wanted, rel_tol=0.01, abs_tol=2e-6):
                    raise TcplabError(f"the kernel set a link's {name} to {found:g} instead of {wanted:g}")

    def _settings(self, number: int, lane: Lane) -> Iterator[str]:
        verb, device, frame = self._verb, self._exit(number), self._blueprint.mtu + ETHERNET_HEADER
        if self._with_netem:
            yield (
                f"qdisc {verb} dev inner{number} root handle 1: netem limit {_PACKETS_UNDER_WAY} "
                f"delay {lane.delay * 1e6:.0f}us loss {lane.settings.loss * 100:f}%"
            )
        if verb == "add":
            yield f"qdisc add dev {device} root handle 1: htb default 1"
        rate = lane.rate or _UNLIMITED
        burst = round(max(frame, rate / 8 * _BURST_SECONDS))
        yield (
            f"class {verb} dev {device} parent 1: classid 1:1 htb rate {rate:.0f}bit "
            f"burst {burst} cburst {burst} quantum {frame}"
        )
        yield f"qdisc {verb} dev {device} parent 1:1 handle 2: bfifo limit {round(lane.queue) or burst}"

    def counters(self) -> dict[int, Counters]:
        found = {}
        for body in netlink.dump(self._channel, _GET_QUEUES, bytes(_MESSAGE.size)):
            interface, _, parent, _ = _MESSAGE.unpack_from(body)
            if interface in self._lane_of and parent == _ROOT:
                statistics = dict(
                    netlink.attributes(dict(netlink.attributes(body[_MESSAGE.size :]))[_STATISTICS])
                )
                backlog, dropped = struct.unpack_from("4xII", statistics[_QUEUE])
                served = struct.unpack_from("Q", statistics[_BASIC])[0]
                found[self._lane_of[interface]] = Counters(backlog, served, dropped)
        return found

    def close(self) -> None:
        self._channel.close()
