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
        yield compare(case, folder / name, has_target=scale == 1 and name in ("many.pcap", "huge.pcap"))
        (folder / name).unlink()


def compare(case: str, path: Path, has_target: bool) -> Measurement:
    seconds, memory = timed([*TCPLAB, "scores", path, "--format", "jsonl"])
    if not shutil.which("tcptrace") or path.suffix == ".zst":
        lack = "tcptrace cannot read it" if path.suffix == ".zst" else "tcptrace is not installed"
        return Measurement(case, seconds, "s", lack, memory_mb=memory)
    peer = timed(["tcptrace", "-n", "-l", "-r", "-W", path]).seconds
    target, met = ("2x, under 1 GB", peer >= 2 * seconds and memory < 1000) if has_target else (None, None)
    return Measurement(case, seconds, "s", "tcptrace", peer, peer / seconds, memory, target, met)
