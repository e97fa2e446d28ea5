"""Checks every run of a campaign before it starts, and works out what it needs and will cost."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..core import TcplabError
from ..topologies import sandbox
from .admission import CPU_PER_PACKET, MAX_LABS, highest_load
from .loading import Source, load_sweeps
from .sweep import Plan, Sweep
from .timeline import uses_kernel_links

_CAPTURE_BYTES_PER_PACKET = 33  # a data packet and its share of an ACK, compressed
_OTHER_BYTES_PER_RUN = 25_000
_START_SECONDS = 3.0


@dataclass
class Estimate:
    """What one scenario's runs will cost."""

    scenario: str
    runs: int = 0
    transfer_seconds: float = 0.0
    longest_run: float = 0.0
    packets: float = 0.0
    capture_bytes: float = 0.0
    largest_mtu: int = 0
    has_targets: bool = False
    runs_programs: bool = False
    needs_netem: bool = False
    congestion_controls: set[str] = field(default_factory=set)

    def add(self, plan: Plan) -> None:
        scenario = plan.scenario
        packets = plan.packet_rate * scenario.seconds
        self.runs += 1
        self.transfer_seconds += scenario.seconds
        self.longest_run = max(self.longest_run, scenario.seconds)
        self.packets += packets
        self.capture_bytes += packets * _CAPTURE_BYTES_PER_PACKET * len(scenario.capture_ports)
        self.largest_mtu = max(self.largest_mtu, scenario.topology.mtu)
        self.runs_programs |= any(state.runs_programs for _, state in plan.states)
        if uses_kernel_links(plan.states):
            self.needs_netem |= any(
                lane.needs_netem for _, state in plan.states for lane in state.lanes.values()
            )
        self.has_targets |= bool(scenario.targets)
        self.congestion_controls |= {
            getattr(flow, "congestion_control", "reno") for _, flow in scenario.running
        }

    def disk_bytes(self, keep_captures: bool = True) -> float:
        return self.runs * _OTHER_BYTES_PER_RUN + self.capture_bytes * keep_captures

    def wall_seconds(self, jobs: int | None = None) -> float:
        """Without the start and the last run's tail, which a campaign pays once."""
        return max(
            self.packets * CPU_PER_PACKET / highest_load(), self.transfer_seconds / (jobs or MAX_LABS / 2)
        )


def total_wall_seconds(estimates: list[Estimate], jobs: int | None = None) -> float:
    tail = 0 if jobs == 1 else max(item.longest_run for item in estimates)
    return _START_SECONDS + tail + sum(item.wall_seconds(jobs) for item in estimates)


@dataclass(frozen=True)
class Checked:
    """Scenarios of which every run is known to be possible."""

    sweeps: list[Sweep]
    estimates: list[Estimate]


def estimate(scenarios: Source | Iterable[Source]) -> list[Estimate]:
    """Checks every run of every scenario, and starts nothing."""
    return check(scenarios).estimates


def check(
    scenarios: Source | Iterable[Source], progress: Callable[[int, int], None] | None = None
) -> Checked:
    sweeps = load_sweeps(scenarios)
    estimates = [Estimate(sweep.name) for sweep in sweeps]
    total = sum(sweep.runs for sweep in sweeps)
    every = ((item, plan) for item, sweep in zip(estimates, sweeps, strict=True) for plan in sweep.plans())
    for done, (item, plan) in enumerate(every, start=1):
        item.add(plan)
        if progress:
            progress(done, total)
    return Checked(sweeps, estimates)


def check_machine(estimates: list[Estimate]) -> None:
    """Raises, with the remedy, unless this machine can record these runs."""
    sandbox.prefix()
    available = Path("/proc/sys/net/ipv4/tcp_available_congestion_control").read_text().split()
    for item in estimates:
        if item.needs_netem and not sandbox.succeeds("tc", "qdisc", "add", "dev", "lo", "root", "netem"):
            raise TcplabError(
                f"{item.scenario} needs kernel links, and this kernel has no netem: try sudo modprobe sch_netem, "
                "or give 'shaping: emulator' and at most 1 Gbit/s"
            )
        for name in sorted(item.congestion_controls - set(available)):
            raise TcplabError(
                f"{item.scenario} needs {name}, which the kernel has not loaded: sudo modprobe tcp_{name}"
            )
