"""A small recorded run for each cause, held out from the shipped model, and ways to edit captures."""

import gzip
import struct
from pathlib import Path

from tcplab.labeling import open_run

FOLDER = Path(__file__).parent
CAUSES = ("ub", "sb", "rw", "cw", "app", "sndbuf", "policer")


def run_of(cause):
    return open_run(FOLDER / "runs" / cause)


def capture(cause, point="sender"):
    return run_of(cause).captures[point]


def packets_of(path):
    """The file's header, and each packet as (nanoseconds, length on the wire, captured bytes)."""
    content = gzip.decompress(Path(path).read_bytes())
    unit = 1 if content[:4] == b"\x4d\x3c\xb2\xa1" else 1000
    packets, at = [], 24
    while at < len(content):
        seconds, fraction, kept, length = struct.unpack_from("<4I", content, at)
        packets.append((seconds * 10**9 + fraction * unit, length, content[at + 16 : at + 16 + kept]))
        at += 16 + kept
    return packets


def write(path, packets):
    records = (
        struct.pack("<4I", *divmod(time, 10**9), len(frame), length) + frame
        for time, length, frame in packets
    )
    path.write_bytes(struct.pack("<I2H4I", 0xA1B23C4D, 2, 4, 0, 0, 65535, 1) + b"".join(records))
    return path


def segment(time, back=False, seq=0, ack=0, flags=0x10, window=65535, size=0, port=40000, payload=b""):
    """A packet of a made-up IPv4 connection without options, from 192.0.2.1 unless it goes `back`."""
    hosts, ports = [bytes([192, 0, 2, 1]), bytes([192, 0, 2, 2])], [port, 80]
    way = -1 if back else 1
    ip = struct.pack(">BBHHHBBH", 0x45, 0, 40 + size, round(time * 1e4) % 65536, 0, 64, 6, 0) + b"".join(
        hosts[::way]
    )
    tcp = struct.pack(">HHIIBBHI", *ports[::way], seq + 1, ack + 1, 0x50, flags, window, 0)
    return round((1e9 + time) * 1e6) * 1000, 54 + size, bytes(12) + b"\x08\x00" + ip + tcp + payload


def opening(rtt=0.05, **options):
    return [
        segment(0, seq=-1, ack=-1, flags=0x02, **options),
        segment(rtt, back=True, seq=-1, flags=0x12, **options),
        segment(rtt + 1e-4, **options),
    ]


def exchanges(times, size, first=0, rtt=0.05, window=65535, **options):
    """A segment at each of these times, and its ACK a round trip later."""
    packets = []
    for number, time in enumerate(times):
        seq = first + number * size
        packets.append(segment(time, seq=seq, size=size, flags=0x18, **options))
        packets.append(
            segment(time + rtt, back=True, ack=seq + size, window=window, port=options.get("port", 40000))
        )
    return sorted(packets)
