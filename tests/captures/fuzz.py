"""Mutated captures through the whole reader. `NUMBA_BOUNDSCHECK=1 python -m captures.fuzz SEED CASES`, in tests/."""

import json
import random
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from captures import craft, wrappings

from tcplab.collectors import read_capture
from tcplab.collectors.captures import frames, reader, segments
from tcplab.collectors.flows import connections
from tcplab.core import InputError


def mutated(data, chance, changes, reach=None):
    data = bytearray(data)
    for _ in range(changes if data else 0):
        at = chance.randrange(min(len(data), reach or len(data)))
        data[at] = chance.choice(
            [0, 1, 0x7F, 0x80, 0xFF, data[at] ^ 1 << chance.randrange(8), chance.randrange(256)]
        )
    return bytes(data)


def decode_alone(data, link):
    """In a file, a read past one frame lands in the next. Alone in its array, it is caught."""
    frame = np.array([(0, 0, len(data), 1514, link, 0)], frames.FRAME)
    room = np.empty(4, segments.SEGMENT), np.empty((4, segments.KEY_WORDS), np.int64)
    return frames.decode(
        np.frombuffer(bytearray(data), np.uint8), frame, 1, *room, *FRAGMENTS, np.zeros(5, np.int64)
    )


FRAGMENTS = frames.fragment_table()
SAMPLES = [
    craft.Packet(0, flags=craft.SYN, stamps=(1, 2)),
    craft.Packet(0, length=1400, stamps=(1, 2), sack=((1, 2), (3, 4), (5, 6))),
]


def frames_case(chance):
    link, frame = chance.choice(list(wrappings.ALL.values()))
    for _, data in craft.records(SAMPLES, frame):
        for _ in range(20):
            decode_alone(mutated(data[: chance.randrange(200)], chance, chance.randrange(4)), link)


def container_case(chance):
    data = b"".join(
        container(craft.transfer()[:12], order=chance.choice("<>"))
        for container in [chance.choice([craft.pcap, craft.pcapng])] * chance.choice([1, 1, 2])
    )
    return mutated(data, chance, chance.randint(1, 5), chance.choice([130, None]))[: chance.randrange(6000)]


def tcp_case(chance):
    """Well-formed packets that make no sense together."""

    def wild(value):
        return value + chance.choice([-1, 1]) * chance.choice(
            [1, craft.MSS, chance.getrandbits(chance.randint(1, 32))]
        )

    changes = {
        "seq": lambda p: wild(p.seq),
        "ack": lambda p: wild(p.ack),
        "time": lambda p: p.time + chance.choice([-1e6, -0.1, 0.001, 1, 1e8]),
        "back": lambda p: not p.back,
        "length": lambda p: chance.choice([0, 1, 700, 60_000]),
        "flags": lambda p: chance.randrange(256) & ~(0 if chance.random() < 0.1 else craft.SYN),
        "window": lambda p: chance.choice([0, 1, 65535]),
        "stamps": lambda p: chance.choice([None, (wild(9), wild(9))]),
        "sack": lambda p: tuple((wild(p.ack), wild(p.ack)) for _ in range(chance.randint(1, 2))),
        "mss": lambda p: chance.choice([0, 1, 12, 65535]),
        "scale": lambda p: chance.choice([None, 0, 14, 255]),
        "ttl": lambda p: 63,
        "port": lambda p: chance.randint(1, 3),
    }
    kinds, rate = chance.sample(sorted(changes), chance.randint(1, 4)), chance.choice([0.01, 0.1, 0.9])
    packets = craft.transfer(chance.choice(["sender", "receiver"]))[
        chance.choice([0, 0, 1, 50]) : chance.choice([9, 200, 200, 2000])
    ]
    return craft.pcap(
        replace(packet, **{kind: changes[kind](packet) for kind in kinds if chance.random() < rate})
        for packet in packets
    )


def check(path):
    for flow in read_capture(path, slice_seconds=0.05, keep_packets=True):
        assert (np.diff(flow.packets["time"]) >= 0).all()
        for period in json.loads(json.dumps(flow.to_dict(), allow_nan=False))["periods"]:
            assert 0 <= period["start"] <= period["end"], period
            for name, score in period["scores"].items():
                assert (score is None) == (name in period["reasons"])
                assert score is None or (score >= 1 if name == "rtt" else 0 <= score <= 1), period


def main(seed, cases):
    # Small blocks and chunks put many of their edges into a small file.
    reader._BLOCK, connections._BATCH_SEGMENTS, connections.CHUNK_SEGMENTS = 1 << 12, 64, 64
    try:
        frames.decode(
            np.zeros(1, np.uint8),
            np.array([(0, 0, 99, 99, 1, 0)], frames.FRAME),
            1,
            np.empty(1, segments.SEGMENT),
            np.empty((1, 5), np.int64),
            *FRAGMENTS,
            np.zeros(5, np.int64),
        )
    except IndexError:
        print("bounds are checked")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "case")
        for case in range(seed, seed + cases):
            print(case, file=sys.stderr)
            chance = random.Random(case)
            frames_case(chance)
            for data in (container_case(chance), tcp_case(chance)):
                path.write_bytes(data)
                with suppress(InputError):
                    check(path)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
