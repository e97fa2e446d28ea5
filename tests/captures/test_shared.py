"""Other people's captures, against their manifest, their set-ups, tshark and tcptrace."""

import csv
import gzip
import json
import lzma
import re
import subprocess

import numpy as np
import pytest
from captures import craft

from tcplab.collectors import five_scores, read_capture
from tcplab.collectors.records import SACK
from tcplab.core import InputError


def largest(path, **options):
    return max(read_capture(path, **options), key=lambda flow: flow.payload_bytes)


@pytest.fixture(scope="module")
def recorded(shared):
    """Each case's set-up, and its flow as the sender and the receiver saw it."""
    folder = shared / "captures/recorded"
    cases = map(json.loads, (folder / "cases.jsonl").read_text().splitlines())
    return [
        (case, *(largest(folder / f"{case['seed']}-{end}.pcap.xz") for end in ("sender", "receiver")))
        for case in cases
    ]


def test_payload_equals_the_manifests(shared):
    with (shared / "captures/MANIFEST.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) > 20
    for row in rows:
        path = shared / "captures" / row["file"]
        if row["tcp packets"] == "0":
            with pytest.raises(InputError, match=r"no TCP|unsupported link"):
                read_capture(path)
        else:
            assert sum(flow.payload_bytes for flow in read_capture(path)) == int(row["tcp payload bytes"]), (
                path
            )


def test_the_public_transfers_were_captured_at_their_senders(shared):
    for path in (shared / "captures/public").iterdir():
        flow = largest(path).to_dict()
        assert (flow["capture_point"], flow["min_rtt"]) == ("sender", pytest.approx(0.101, abs=0.001))
        if match := re.search(r"(?:ub|sb)_([\d.]+)M", path.name):
            assert flow["capacity"] == pytest.approx(float(match[1]) * 1e6, rel=0.03)


@pytest.mark.parametrize("end", [1, 2], ids=["sender", "receiver"])
@pytest.mark.parametrize("plain", [True, False])
def test_capacity_is_within_a_tenth_on_nine_paths_in_ten(recorded, end, plain):
    errors = [
        seen[end].record["capacity"] / seen[0]["rate_bit_s"] - 1
        for seen in recorded
        if (seen[0]["path"] == "plain") == plain
    ]
    assert np.mean(np.abs(errors) <= 0.1) >= 0.9


def test_both_ends_give_matching_scores(recorded):
    assert {tuple(flow.to_dict()["capture_point"] for flow in flows) for _, *flows in recorded} == {
        ("sender", "receiver")
    }
    sides = np.array(
        [
            [five_scores(flow.slices["sums"].sum(axis=0), flow.record) for flow in flows]
            for _, *flows in recorded
        ]
    )
    differences = np.abs(sides[:, 0] - sides[:, 1])
    assert (np.nanquantile(differences, 0.9, axis=0) < (0.03, 0.005, 0.05, 0.01, 0.03)).all()
    assert np.nanmax(differences) < 0.2


@pytest.mark.parametrize(
    "name",
    ["recorded/2013-sender.pcap.xz", "recorded/2005-sender.pcap.xz", "public/usc_ub_1.5M_q100k.pcap.gz"],
)
def test_retransmissions_and_rtts_agree_with_tshark_and_tcptrace(name, shared, save):
    path = save((lzma if name.endswith("xz") else gzip).decompress((shared / "captures" / name).read_bytes()))
    flow = largest(path, keep_packets=True)
    port = flow.record["sender_port"]
    fields = (
        "frame.number",
        "tcp.srcport",
        "tcp.analysis.ack_rtt",
        "tcp.analysis.retransmission",
        "tcp.analysis.out_of_order",
    )
    rows = craft.tshark(path, *fields)
    # At the sender nothing is out of order, though Wireshark calls a quick retransmission that.
    resent = sum(int(source) == port and any(marks) for _, source, _, *marks in rows)
    theirs = {int(number): float(rtt) for number, _, rtt, *_ in rows if rtt}
    # Like the kernel, and unlike these two, we also take samples from SACK blocks.
    timed = flow.packets[(flow.packets["rtt"] > 0) & (flow.packets["flags"] & SACK == 0)]
    ours = timed[np.isin(timed["number"], list(theirs))]
    same = np.isclose(ours["rtt"], [theirs[number] for number in ours["number"]], atol=2e-6)
    assert len(same) > 90
    assert same.mean() > 0.99

    report = subprocess.run(
        ["tcptrace", "-n", "-l", "-r", path], capture_output=True, text=True, check=True
    ).stdout
    column = int(re.search(r"host a: +\S+:(\d+)", report)[1] != str(port))
    figure = {
        name: float(re.findall(name + r": +([\d.]+)", report)[column])
        for name in ("rexmt data pkts", "RTT avg")
    }
    assert flow.record["retransmitted_packets"] == resent == figure["rexmt data pkts"]
    assert 1000 * timed["rtt"].mean() == pytest.approx(figure["RTT avg"], rel=0.03)
