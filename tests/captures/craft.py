"""Captures put together byte by byte from the formats' specifications, sharing no code with the reader."""

import struct
import subprocess
from dataclasses import dataclass, replace
from functools import cache

from tcplab.collectors import read_capture
from tcplab.workflows.bench._traffic import SCALE, Simulation, Transfer, seen_at

FIN, SYN, RST, PSH, ACK = 1, 2, 4, 8, 16
MSS = 1448
EPOCH = 1_700_000_000 * 10**6


@dataclass(frozen=True)
class Packet:
    """Sequence numbers count from each side's first byte, so a SYN has -1."""

    time: float
    back: bool = False
    seq: int = 0
    ack: int = 0
    length: int = 0
    flags: int = ACK
    window: int = 500
    stamps: tuple | None = None
    sack: tuple = ()
    mss: int = MSS + 12
    scale: int | None = SCALE
    id: int = 0
    port: int = 40000
    isn: tuple = (1000, 5000)
    ttl: int = 64


def numbered(packets):
    return [replace(packet, id=number % 0xFFFF + 1) for number, packet in enumerate(packets)]


def changed(packets, **changes):
    return [replace(packet, **changes) for packet in packets]


def by_time(packets):
    return sorted(packets, key=lambda packet: packet.time)


@cache
def _events(ack_delay=lambda time: 0, **settings):
    class Disturbed(Simulation):
        def ack_arrival(self):
            return super().ack_arrival() + ack_delay(super().ack_arrival())

    return Disturbed(Transfer(**{"segments": 900, "rate": 10e6, "queue": 25} | settings)).run()


def transfer(end="sender", **settings):
    """A simulated Reno transfer as one end sees it: by default 10 Mbit/s and 40 ms, with drops at the queue."""
    events, times = seen_at(_events(**settings), end)
    return numbered(
        Packet(
            time, back, seq, ack, length, flags, window, (tsval, tsecr), ((left, right),) * (left != right)
        )
        for time, (_, _, back, seq, ack, length, flags, window, tsval, tsecr, left, right) in zip(
            times.tolist(), events.tolist(), strict=True
        )
    )


def handshake(rtt=0.04, **settings):
    """As the sender sees it, who opens the connection."""
    return [
        Packet(0, seq=-1, flags=SYN, **settings),
        Packet(rtt, True, seq=-1, flags=SYN | ACK, **{"window": 65535} | settings),
        Packet(rtt, **settings),
    ]


def tcp(packet):
    own, other = packet.isn[::-1] if packet.back else packet.isn
    options = b""
    if packet.flags & SYN:
        options += struct.pack(">BBH", 2, 4, packet.mss)
        options += b"" if packet.scale is None else bytes((1, 3, 3, packet.scale))
    if packet.stamps:
        options += struct.pack(">4B2I", 1, 1, 8, 10, *(stamp % 2**32 for stamp in packet.stamps))
    if packet.sack:
        options += bytes((1, 1, 5, 2 + 8 * len(packet.sack)))
        options += b"".join(((edge + other) % 2**32).to_bytes(4) for block in packet.sack for edge in block)
    ports = (5001, packet.port) if packet.back else (packet.port, 5001)
    numbers = (packet.seq + own) % 2**32, (packet.ack + other) % 2**32 if packet.flags & ACK else 0
    header = struct.pack(
        ">HHIIBBHI", *ports, *numbers, 20 + len(options) << 2, packet.flags, packet.window, 0
    )
    return header + options + bytes(packet.length)


def ipv4(packet, body=None, protocol=6, fragment=0x4000, options=b"", total=None, net=192):
    body = tcp(packet) if body is None else body
    hosts = [bytes((net, 0, 2, 1)), bytes((net, 0, 2, 2))][:: -1 if packet.back else 1]
    size = 20 + len(options)
    total = size + len(body) if total is None else total
    fields = (0x40 + size // 4, 0, total, packet.id, fragment, packet.ttl, protocol, 0)
    return struct.pack(">BBHHHBBH", *fields) + b"".join(hosts) + options + body


def ipv6(packet, body=None, protocol=6):
    body = tcp(packet) if body is None else body
    hosts = [b"\x20\x01\x0d\xb8" + bytes(11) + bytes((host,)) for host in (1, 2)][:: -1 if packet.back else 1]
    return struct.pack(">IHBB", 6 << 28, len(body), protocol, packet.ttl) + b"".join(hosts) + body


def ether(body, kind=0x0800):
    return b"\x02\0\0\0\0\x01\x02\0\0\0\0\x02" + kind.to_bytes(2) + body


def plain(packet):
    return ether(ipv4(packet))


def records(packets, frame=plain):
    """Microseconds and bytes. `frame` may give several frames for a packet."""
    for packet in packets:
        made = frame(packet)
        for data in made if isinstance(made, list) else [made]:
            yield EPOCH + round(packet.time * 1e6), data


def pcap(packets, frame=plain, link=1, order="<", nano=False, snap=256):
    parts = [struct.pack(order + "IHHIIII", 0xA1B23C4D if nano else 0xA1B2C3D4, 2, 4, 0, 0, snap, link)]
    for time, data in records(packets, frame):
        seconds, fraction = divmod(time, 10**6)
        header = (seconds, fraction * (1000 if nano else 1), len(data[:snap]), len(data))
        parts += [struct.pack(order + "4I", *header), data[:snap]]
    return b"".join(parts)


def block(kind, body, order="<"):
    body += bytes(-len(body) % 4)
    size = struct.pack(order + "I", len(body) + 12)
    return struct.pack(order + "I", kind) + size + body + size


def section(order="<"):
    return block(0x0A0D0D0A, struct.pack(order + "IHHq", 0x1A2B3C4D, 1, 0, -1), order)


def interface(link=1, order="<", resolution=6, offset=0):
    options = struct.pack(order + "HH5s3xHHB3xHHqI", 2, 5, b"wlan0", 9, 1, resolution, 14, 8, offset, 0)
    return block(1, struct.pack(order + "HHI", link, 0, 0) + options, order)


def enhanced(ticks, data, number=0, order="<", snap=256):
    header = struct.pack(order + "5I", number, ticks >> 32, ticks % 2**32, len(data[:snap]), len(data))
    return block(6, header + data[:snap], order)


def pcapng(packets, frame=plain, link=1, order="<"):
    blocks = (enhanced(time, data, 0, order) for time, data in records(packets, frame))
    return section(order) + interface(link, order) + b"".join(blocks)


def results(path):
    """What `tcplab scores` says of each flow, without the file's name."""
    return [flow.to_dict() | {"file": None} for flow in read_capture(path)]


def tshark(path, *fields, where="tcp", options=()):
    columns = [word for field in fields for word in ("-e", field)]
    command = ["tshark", "-n", *options, "-r", path, "-Y", where, "-T", "fields", *columns]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return [line.split("\t") for line in lines]
