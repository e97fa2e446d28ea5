"""Runs scenarios into a dataset folder, and picks up where an earlier command stopped."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from ..core import InputError, TcplabError
from ..labeling.folder import DatasetFolder, claim
from ..labeling.summary import Summary
from ..topologies import sandbox
from .admission import CPU_PER_PACKET, MAX_LABS, highest_load
from .jobs import Job, job_for
from .loading import Source, load_sweeps
from .sweep import Sweep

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
    disk_bytes: float = 0.0
    largest_mtu: int = 0
    congestion_controls: set[str] = field(default_factory=set)

    def wall_seconds(self, jobs: int | None = None) -> float:
        """Without the start and the last run's tail, which a campaign pays once."""
        return max(
            self.packets * CPU_PER_PACKET / highest_load(), self.transfer_seconds / (jobs or MAX_LABS / 2)
        )


def total_wall_seconds(estimates: list[Estimate], jobs: int | None = None) -> float:
    tail = 0 if jobs == 1 else max(item.longest_run for item in estimates)
    return _START_SECONDS + tail + sum(item.wall_seconds(jobs) for item in estimates)


def estimate(scenarios: Source | Iterable[Source]) -> list[Estimate]:
    """Checks every run of every scenario, and starts nothing."""
    estimates = []
    for sweep in load_sweeps(scenarios):
        total = Estimate(sweep.name, sweep.runs)
        for plan in sweep.plans():
            scenario = plan.scenario
            packets = plan.packet_rate * scenario.seconds
            total.transfer_seconds += scenario.seconds
            total.longest_run = max(total.longest_run, scenario.seconds)
            total.packets += packets
            total.disk_bytes += (
                packets * _CAPTURE_BYTES_PER_PACKET * len(scenario.capture_ports) + _OTHER_BYTES_PER_RUN
            )
            total.largest_mtu = max(total.largest_mtu, scenario.topology.mtu)
            total.congestion_controls |= {
                getattr(flow, "congestion_control", "reno") for _, flow in scenario.running
            }
        estimates.append(total)
    return estimates


def run(
    scenarios: Source | Iterable[Source],
    output: str | PathLike[str],
    jobs: int | None = None,
    *,
    keep_captures: bool = True,
    progress: Callable[[int, int], None] | None = None,
) -> Summary:
    """Record what `output` still lacks, and write its tables. `progress` gets the runs done and their total."""
    if jobs is not None and not 1 <= jobs <= MAX_LABS:
        raise InputError(f"jobs must be from 1 to {MAX_LABS}")
    sweeps = load_sweeps(scenarios)
    estimates = estimate(sweeps)
    _check_machine(estimates)
    from .recorder import Recorder  # Linux only

    with claim(Path(output)) as folder:
        folder.enlist(
            {sweep.name: {"fingerprint": sweep.fingerprint(), "seed": sweep.seed} for sweep in sweeps}
        )
        total = sum(sweep.runs for sweep in sweeps)
        done = total - sum(1 for _ in _missing(folder, sweeps))
        if progress:
            progress(done, total)
        if done < total:
            recorder = Recorder(
                folder.drafts, max(item.largest_mtu for item in estimates), jobs, keep_captures
            )
            with closing(recorder.record(_jobs(folder, sweeps))) as finished:
                for whole in finished:
                    whole.folder.rename(folder.runs / whole.name)
                    done += 1
                    if progress:
                        progress(done, total)
        return folder.write_tables()


def _missing(folder: DatasetFolder, sweeps: list[Sweep]) -> Iterator[tuple[Sweep, int, str]]:
    for sweep in sweeps:
        for index in range(sweep.runs):
            if not (folder.runs / (name := folder.run_name(sweep.name, index))).exists():
                yield sweep, index, name


def _jobs(folder: DatasetFolder, sweeps: list[Sweep]) -> Iterator[Job]:
    return (job_for(sweep.plan(index), name) for sweep, index, name in _missing(folder, sweeps))


def _check_machine(estimates: list[Estimate]) -> None:
    sandbox.prefix()
    available = Path("/proc/sys/net/ipv4/tcp_available_congestion_control").read_text().split()
    for item in estimates:
        for name in sorted(item.congestion_controls - set(available)):
            raise TcplabError(
                f"{item.scenario} needs {name}, which the kernel has not loaded: sudo modprobe tcp_{name}"
            )
