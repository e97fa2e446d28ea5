"""Reading large captures, beside `tcptrace -n -l -r -W`. Needs 3.5 GB of temporary space."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import zstandard
from isal import igzip

from ...collectors.records import Array
from ._measuring import TCPLAB, Measurement, timed
from ._traffic import Transfer, one_long, overlapping, write

PACKETS = 30_000_000
PATIENCE = 8  # times our own time, after which tcptrace is stopped


def cases(packets: int) -> Iterator[tuple[str, str, Iterator[tuple[Array, Array]]]]:
    """Each input's description, file name and packets, which are made only once they are asked for."""
    bulk = Transfer(segments=3000, loss=0.001)
    yield "2,000 connections at once", "many.pcap", overlapping(bulk, packets, 2000)
    yield "one huge flow", "huge.pcap", one_long(Transfer(60_000, rate=200e6, rtt=0.02, queue=300), packets)
    yield "pcapng", "many.pcapng", overlapping(bulk, packets, 2000)
    yield "gzip, a third of the packets", "many.pcap.gz", overlapping(bulk, packets // 3, 2000)
    yield "zstd, a third of the packets", "many.pcap.zst", overlapping(bulk, packets // 3, 2000)
    yield "tiny flows, a million at scale 1", "tiny.pcap", overlapping(Transfer(2), packets * 9 // 30, 1000)


def make(path: Path, blocks: Iterator[tuple[Array, Array]]) -> None:
    opener = {".gz": igzip.open, ".zst": zstandard.open}.get(path.suffix, open)
    with opener(path, "wb") as file:  # type: ignore[operator]
        write(file, blocks, pcapng=path.suffix == ".pcapng")


def run(folder: Path, scale: float) -> Iterator[Measurement]:
    for name in ("small.pcapng", "small.pcap"):
        make(folder / name, overlapping(Transfer(segments=7000), 1, 1))
        timed([*TCPLAB, "scores", folder / name])  # compiles, if that is still to do
    small = timed([*TCPLAB, "scores", folder / "small.pcap"])
    yield Measurement(
        "10,000 packets", small.seconds, "s", memory_mb=small.memory_mb, target="1 s", met=small.seconds <= 1
    )
    for case, name, blocks in cases(int(PACKETS * scale)):
        make(folder / name, blocks)
        measurement = compare(
            case, folder / name, has_target=scale == 1 and name in ("many.pcap", "huge.pcap")
        )
        yield measurement
        if name == "many.pcap":
            yield tenfold(folder / name, measurement.value)
        (folder / name).unlink()


def tenfold(path: Path, once: float) -> Measurement:
    seconds, memory = timed([*TCPLAB, "scores", "--rotated", *[path] * 10, "--format", "jsonl"])
    met = seconds <= 11 * once and memory < 1000
    return Measurement(
        "ten times as many packets", seconds, "s", memory_mb=memory, target="linear, under 1 GB", met=met
    )


def compare(case: str, path: Path, has_target: bool) -> Measurement:
    seconds, memory = timed([*TCPLAB, "scores", path, "--format", "jsonl"])
    if not shutil.which("tcptrace") or path.suffix == ".zst":
        lack = "tcptrace cannot read it" if path.suffix == ".zst" else "tcptrace is not installed"
        return Measurement(case, seconds, "s", lack, memory_mb=memory)
    # It takes very long over many connections.
    patience = max(PATIENCE * seconds, 2.0)
    peer = timed(["tcptrace", "-n", "-l", "-r", "-W", path], patience).seconds
    name = "tcptrace, stopped" if peer == patience else "tcptrace"
    target, met = ("2x, under 1 GB", peer >= 2 * seconds and memory < 1000) if has_target else (None, None)
    return Measurement(case, seconds, "s", name, peer, peer / seconds, memory, target, met)
