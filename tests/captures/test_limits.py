"""Hostile and oversized input, in processes of their own."""

import gzip
import json
import os
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import zstandard
from captures import craft
from captures.craft import MSS, Packet, handshake, numbered, pcap, transfer

from tcplab.collectors import read_capture
from tcplab.collectors.flows import connections
from tcplab.workflows.bench._traffic import Transfer, frames, seen_at, write


def test_fuzzing_with_bounds_checks():
    done = subprocess.run(
        [sys.executable, "-m", "captures.fuzz", "0", "120"],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, "bounds are checked\n"), done.stderr[-2000:]


def _flood(path, connections):
    events, _ = seen_at(Transfer(2).simulate(), "sender")
    with path.open("wb") as file:
        write(
            file,
            iter([(frames(events[:1].repeat(connections), np.arange(connections)), np.zeros(connections))]),
        )
    return path


def _sack_storm(count):
    """Every ACK reports a huge flight anew, and every retransmission covers much of it."""
    packets = [*handshake(), *(Packet(1, seq=number, length=1) for number in range(count))]
    packets += [Packet(2, True, sack=((1 + number % 50, count - number % 7),)) for number in range(count)]
    return pcap(
        numbered(packets + [Packet(3, seq=number, length=1000) for number in range(count // 10)]), snap=80
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_hostile_files_stay_under_a_cap_on_memory_and_time(save, tmp_path):
    zeros, empty_record = bytes(1 << 24), struct.pack("<4I", 10**9, 0, 0, 0)
    files = {
        "a record claims 4,294,967,295 bytes": pcap([]) + struct.pack("<4I", 1, 0, 2**32 - 1, 60),
        "a block claims 4,294,967,292 bytes": craft.section() + struct.pack("<3I", 6, 2**32 - 4, 0),
        "limit of 4,096 interfaces": craft.section() + craft.interface() * 5000,
        "zeros stand where a record should": zstandard.compress(pcap([])) + zstandard.compress(zeros) * 4000,
        "not a pcap or pcapng capture": zstandard.compress(zeros) * 4000,
        "holds no packets": gzip.compress(pcap([])) + gzip.compress(empty_record * 10**5) * 100,
        "limit of 32 nested headers": pcap(
            handshake(), lambda p: craft.ether(b"\0\0\x81\0" * 10**6, 0x8100), snap=10**7
        ),
    }
    paths = [*map(save, files.values()), _flood(tmp_path / "flood.pcap", 400_000), save(_sack_storm(20_000))]
    read_capture(save(craft.pcapng(transfer()))), read_capture(save(transfer()))  # compiles
    done = subprocess.run(
        [
            "prlimit",
            f"--data={10**9}",
            "--cpu=20",
            sys.executable,
            "-m",
            "tcplab.cli",
            "scores",
            *paths,
            "--format",
            "jsonl",
        ],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    for line, cause in zip(
        done.stderr.splitlines(), [*files, "none of its TCP packets carries data"], strict=True
    ):
        assert cause in line
    assert json.loads(done.stdout)["retransmitted_packets"] == 2000


def test_past_the_memory_limit_idle_connections_end_early_and_lose_no_bytes(save, monkeypatch):
    monkeypatch.setattr(connections, "MEMORY_LIMIT", 200_000)
    monkeypatch.setattr(connections, "_BATCH_SEGMENTS", 200)
    monkeypatch.setattr("tcplab.collectors.captures.reader._BLOCK", 1 << 14)
    idle = [Packet(number / 2000, length=MSS, port=number + 1) for number in range(2000)]
    capture = read_capture(save(craft.by_time(idle + transfer())))
    assert ["were ended early" in warning for warning in capture.warnings] == [True]
    assert len(capture) == 2001
    assert capture.flows["payload_bytes"].sum() == sum(packet.length for packet in idle + transfer())
