import bz2
import gzip
import json
import lzma
import struct
import subprocess
import sys
from dataclasses import replace

import pytest
import zstandard
from captures import craft
from captures.craft import block, enhanced, interface, pcap, pcapng, records, results, section, transfer

from tcplab.collectors import read_capture
from tcplab.core import InputError

PACKERS = {
    "gzip": gzip.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": zstandard.compress,
}


def _sections(packets):
    """The byte order, the link type and the clock all change on the way."""
    first = pcapng(packets[:500]) + block(5, bytes(12)) + block(0xBAD, b"custom")
    second = section(">") + interface(220, ">") + interface(101, ">", resolution=9, offset=10**9)
    for time, data in records(packets[500:], craft.ipv4):
        second += enhanced(time * 1000 - 10**18, data, 1, ">")
    return first + second


def _interfaces(packets):
    """Each direction on its own interface, as on a fibre tap."""
    blocks = [enhanced(time, data, p.back) for p, (time, data) in zip(packets, records(packets), strict=True)]
    return section() + interface() + interface() + b"".join(blocks)


CONTAINERS = {
    "big-endian": lambda packets: pcap(packets, order=">"),
    "nanoseconds": lambda packets: pcap(packets, nano=True),
    "big-endian nanoseconds": lambda packets: pcap(packets, order=">", nano=True),
    "whole packets": lambda packets: pcap(packets, snap=65535),
    "joined with cat": lambda packets: pcap(packets[:700]) + pcap(packets[700:]),
    "unlike files joined with cat": lambda packets: (
        pcap(packets[:400]) + pcap(packets[400:700], nano=True) + pcap(packets[700:], craft.ipv4, 101, ">")
    ),
    "pcapng": pcapng,
    "big-endian pcapng": lambda packets: pcapng(packets, order=">"),
    "sections": _sections,
    "interfaces": _interfaces,
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_gives_the_same_results(name, save, usual):
    assert results(save(CONTAINERS[name](transfer()))) == usual


@pytest.mark.parametrize("batch", [0.02, 0.25])
def test_interfaces_written_in_batches_are_put_in_order(batch, save, monkeypatch):
    monkeypatch.setattr("tcplab.collectors.captures.reader._BLOCK", 1 << 15)
    packets = transfer(segments=2500)
    expected = results(save(pcap(sorted(packets, key=lambda p: (round(p.time * 1e6), not p.back)))))
    batched = sorted(packets, key=lambda p: (round(p.time * 1e6) // (batch * 1e6), not p.back))
    assert results(save(_interfaces(batched))) == expected


def test_a_clock_that_steps_back_on_several_interfaces_is_not_taken_for_disorder(save):
    packets = transfer()
    packets[800:] = [replace(packet, time=packet.time - 0.4) for packet in packets[800:]]
    assert results(save(_interfaces(packets))) == results(save(pcap(packets)))


@pytest.mark.parametrize("format", ["pcapng", "nsecpcap", "modpcap"])
def test_wiresharks_own_files_give_the_same_results(format, save, usual, tmp_path):
    subprocess.run(["editcap", "-F", format, save(transfer()), tmp_path / "converted"], check=True)
    assert results(tmp_path / "converted") == usual


@pytest.mark.parametrize("name", PACKERS)
def test_compression_is_found_by_content_and_may_have_several_members(name, save, usual):
    data = pcapng(transfer())
    assert results(save(PACKERS[name](data[:70_001]) + PACKERS[name](data[70_001:]))) == usual


def test_binary_time_resolution_and_old_packet_blocks(save, usual):
    blocks = []
    for time, data in records(transfer()):
        ticks = (time << 30) // 10**6
        header = struct.pack("<HH4I", 0, 0, ticks >> 32, ticks % 2**32, len(data[:90]), len(data))
        blocks.append(block(2, header + data[:90]))
    [flow] = results(save(section() + interface(resolution=0x80 | 30) + b"".join(blocks)))
    assert flow["periods"][0]["scores"] == pytest.approx(usual[0]["periods"][0]["scores"], abs=1e-3)


def test_simple_packet_blocks_have_no_times_and_so_no_timed_scores(save, usual):
    blocks = [block(3, struct.pack("<I", len(data)) + data) for _, data in records(transfer())]
    [flow] = results(save(section() + interface() + b"".join(blocks)))
    assert flow["payload_bytes"] == usual[0]["payload_bytes"]
    assert flow["periods"][0]["reasons"]["dispersion"] == "the period's packets all have the same time"


def test_standard_input(usual):
    command = [sys.executable, "-m", "tcplab.cli", "scores", "-", "--format", "jsonl"]
    done = subprocess.run(command, input=gzip.compress(pcap(transfer())), capture_output=True, check=True)
    assert json.loads(done.stdout) == usual[0] | {"file": "-"}


def test_a_rotated_set_is_read_in_the_order_of_its_times(save, usual):
    packets = transfer()
    parts = {
        "ring0": pcap(packets[900:]),
        "ring1": b"",
        "ring10": pcapng(packets[400:900]),
        "ring2": pcap(packets[:400]),
    }
    assert results([save(data, name) for name, data in parts.items()]) == usual


@pytest.mark.parametrize("container", [pcap, pcapng])
def test_a_file_cut_anywhere_gives_its_whole_packets_and_one_warning(container, save):
    whole, longer = container(transfer()[:6]), container(transfer()[:7])
    for size in range(len(whole) + 1, len(longer), 7):
        capture = read_capture(save(longer[:size]))
        assert capture[0].payload_bytes == 3 * craft.MSS
        assert ["cut off after 6 whole packets" in warning for warning in capture.warnings] == [True]


@pytest.mark.parametrize("name", PACKERS)
def test_a_cut_off_compressed_file_gives_what_it_holds(name, save, usual):
    data = PACKERS[name](pcap(transfer()))
    capture = read_capture(save(data[: len(data) * 3 // 4]))
    assert 0 < capture[0].payload_bytes < usual[0]["payload_bytes"]
    assert ["cut off after" in warning for warning in capture.warnings] == [True]
    with pytest.raises(InputError, match="cut off"):
        read_capture(save(data[:30]))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (
            pcap(transfer()[:6]) + struct.pack("<4I", 1, 0, 2**31, 2**31),
            "a record claims 2,147,483,648 bytes",
        ),
        (pcap(transfer()[:6]) + bytes(4096), "zeros stand where a record should"),
        (pcapng(transfer()[:6]) + enhanced(0, bytes(60), 3), "interface that was not described"),
        (pcapng(transfer()[:6]) + struct.pack("<3I", 6, 13, 0), "impossible size of 13"),
    ],
    ids=["record", "zeros", "interface", "block"],
)
def test_damage_ends_the_reading_with_one_warning(data, cause, save):
    capture = read_capture(save(data))
    assert capture[0].payload_bytes == 3 * craft.MSS
    assert ["damaged after 6 whole packets" in text and cause in text for text in capture.warnings] == [True]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "this file is empty"),
        (b"12:00:01.5 IP a.80 > b.1234: Flags [S]\n", "this is text"),
        (b"PK\x03\x04" + bytes(600), "zip archive"),
        (bz2.compress(pcap([])), "bzip2"),
        (gzip.compress(gzip.compress(pcap([]))), "compressed twice"),
        (bytes(range(256)), "not a pcap or pcapng capture"),
        (pcap([]), "holds no packets"),
        (section(), "holds no packets"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_kind_is_named(data, cause, save):
    with pytest.raises(InputError, match=f"0.pcap: .*{cause}"):
        read_capture(save(data))
