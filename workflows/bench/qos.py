"""Judging the quality of service beside `tcptrace`, and the coverage of the intervals."""

import shutil
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from ...analysis.uncertainty.bursts import bursty_failures, estimate
from ...analysis.uncertainty.flows import monitor_qos
from ...analysis.uncertainty.imprecise import ImpreciseBeta
from ._measuring import TCPLAB, Measurement, timed
from ._traffic import Transfer, one_long, overlapping, write

PACKETS = 2_000_000
TARGETS = ("loss under 1%", "RTT over 100 ms for under 5% of packets")
LEAST_COVERAGE = 0.93
_SETTINGS = tuple(product((100, 1000, 10_000), (0.002, 0.02, 0.2)))


def run(folder: Path, scale: float) -> Iterator[Measurement]:
    for burst in (1, 5, 10):
        yield _coverage(burst, max(round(1000 * scale), 20))
    counts = timed([*TCPLAB, "qos", "--failures", "1", "--trials", "6"])
    yield Measurement("counts", counts.seconds, "s", memory_mb=counts.memory_mb)
    packets = int(PACKETS * scale)
    inputs = {
        "10,000 packets": overlapping(Transfer(segments=7000), 1, 1),
        "one long flow": one_long(Transfer(60_000, rate=200e6, rtt=0.02, queue=300), packets),
        "flows of 4,500 packets": overlapping(Transfer(segments=3000, loss=0.001), packets, 200),
        "flows of 10 packets": overlapping(Transfer(2), packets // 100, 1000),
    }
    path = folder / "input.pcap"
    for number, (case, blocks) in enumerate(inputs.items()):
        with path.open("wb") as file:
            write(file, blocks)
        if not number:
            _by_call(path)  # compiles, if that is still to do
        yield _beside_tcptrace(case, path)
        yield Measurement(f"{case}, Python call", _by_call(path), "s")


def _coverage(burst: float, samples: int) -> Measurement:
    """The worst of several lengths and rates, beside the interval that takes losses to be independent."""
    random, worst = np.random.default_rng(0), np.ones(2)
    for trials, rate in _SETTINGS:
        covered = np.zeros(2)
        for _ in range(samples):
            lost = bursty_failures(trials, rate, burst, random) if burst > 1 else random.random(trials) < rate
            intervals = estimate(lost).interval, ImpreciseBeta(int(lost.sum()), trials).interval
            covered += [low <= rate <= high for low, high in intervals]
        worst = np.minimum(worst, covered / samples)
    case = "lowest coverage, " + (f"bursts of {burst}" if burst > 1 else "independent losses")
    ours, naive = worst.tolist()
    target, met = (f"{LEAST_COVERAGE:.0%}", ours >= LEAST_COVERAGE) if burst <= 5 else (None, None)
    return Measurement(case, 100 * ours, "%", "naive interval", 100 * naive, target=target, met=met)


def _by_call(path: Path) -> float:
    started = time.perf_counter()
    for flow in monitor_qos(path, TARGETS):
        flow.to_dict()
    return time.perf_counter() - started


def _beside_tcptrace(case: str, path: Path) -> Measurement:
    """It reports retransmissions, RTT and throughput for each flow, but neither jitter nor verdicts."""
    targets = [word for target in TARGETS for word in ("--target", target)]
    seconds, memory = timed([*TCPLAB, "qos", path, *targets, "--format", "jsonl"])
    if not shutil.which("tcptrace"):
        return Measurement(case, seconds, "s", "tcptrace is not installed", memory_mb=memory)
    peer = timed(["tcptrace", "-n", "-l", "-r", path]).seconds
    return Measurement(case, seconds, "s", "tcptrace", peer, peer / seconds, memory)
