"""Gives a lab's hosts the TCP settings that a scenario asks for."""

from collections.abc import Iterable, Mapping

from ..topologies.namespace import Namespace
from .schema import Scenario

# Linux's usual start sizes, with ceilings that no emulated path reaches by accident.
BUFFER_SYSCTLS = {"ipv4/tcp_rmem": "4096 131072 67108864", "ipv4/tcp_wmem": "4096 16384 67108864"}


def set_up_hosts(states: Iterable[Scenario], hosts: Mapping[str, Namespace]) -> None:
    """`states` are the scenario at its start and after each event."""
    first, *later = states
    wanted = first.hosts
    switches = {
        "timestamps": wanted.timestamps, "sack": wanted.sack, "window_scaling": wanted.window_scaling,
        "slow_start_after_idle": wanted.slow_start_after_idle,
        "ecn": any(lane.settings.ecn for state in (first, *later) for lane in state.lanes.values()),
        # These two keep one connection from leaving anything for the next.
        "no_metrics_save": 1, "max_tw_buckets": 0,
    }  # fmt: skip
    sysctls = BUFFER_SYSCTLS | {f"ipv4/tcp_{name}": int(value) for name, value in switches.items()}
    for name, host in hosts.items():
        host.set_sysctls(sysctls)
        for port in first.network.blueprint.ports_of(name):
            if port.lane not in first.lanes:
                host.set_offloads(port.interface, tso=wanted.offloads, gso=wanted.offloads)
