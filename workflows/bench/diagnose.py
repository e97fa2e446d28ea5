"""Diagnosing small and large captures, beside `tcplab scores`. Needs 3.5 GB of temporary space."""

import time
from collections.abc import Iterator
from pathlib import Path

from ...analysis.diagnosis import diagnose
from ._measuring import TCPLAB, Measurement, timed
from ._traffic import Transfer, one_long, overlapping
from .scores import PACKETS, cases, make

_SMALL_SECONDS = 1.2


def run(folder: Path, scale: float) -> Iterator[Measurement]:
    yield from _small(folder / "small.pcap")
    yield _page(folder, int(1_000_000 * scale))
    for case, name, blocks in cases(int(PACKETS * scale)):
        if name.endswith(".pcap"):
            make(folder / name, blocks)
            yield _beside_scores(case, folder / name, has_target=scale == 1)
            (folder / name).unlink()


def _small(path: Path) -> Iterator[Measurement]:
    """With random loss, so that the losses are judged too."""
    make(path, overlapping(Transfer(segments=7000, loss=0.01), 1, 1))
    # The first of the three compiles, if that is still to do.
    seconds, memory = min(timed([*TCPLAB, "diagnose", path]) for _ in range(3))
    met = seconds <= _SMALL_SECONDS
    yield Measurement("10,000 packets", seconds, "s", memory_mb=memory, target=f"{_SMALL_SECONDS} s", met=met)
    diagnose(path).summary()
    started = time.perf_counter()
    diagnose(path).summary()
    yield Measurement("the same from Python, once loaded", time.perf_counter() - started, "s")


def _page(folder: Path, packets: int) -> Measurement:
    path, page = folder / "flow.pcap", folder / "flow.html"
    make(path, one_long(Transfer(20_000, rate=100e6, rtt=0.02, queue=200), packets))
    seconds, memory = timed([*TCPLAB, "diagnose", path, "--html", page])
    case = f"a page of {page.stat().st_size / 1e6:.1f} MB for a flow of {packets:,} packets"
    return Measurement(case, seconds, "s", memory_mb=memory)


def _beside_scores(case: str, path: Path, has_target: bool) -> Measurement:
    own, peer = (timed([*TCPLAB, command, path, "--format", "jsonl"]) for command in ("diagnose", "scores"))
    ratio = peer.seconds / own.seconds
    target, met = ("at most twice as long", ratio >= 0.5) if has_target else (None, None)
    return Measurement(case, own.seconds, "s", "scores", peer.seconds, ratio, own.memory_mb, target, met)
