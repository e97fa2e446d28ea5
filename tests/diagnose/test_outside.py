"""Other people's captures, which are never trained on."""

import csv
import json

import pytest
from diagnose.recordings import packets_of, write

from tcplab.analysis import diagnose
from tcplab.collectors import Degradation


def answers(shared, point, degrade=None):
    """The true and the named cause of each transfer of another testbed that has one cause."""
    folder = shared / "captures" / "recorded"
    cases = map(json.loads, (folder / "cases.jsonl").read_text().splitlines())
    return [
        (
            case["phases"][0]["cause"],
            diagnose(folder / f"{case['seed']}-{point}.pcap.xz", degrade=degrade)[0].cause,
        )
        for case in cases
        if len(case["phases"]) == 1
    ]


@pytest.mark.parametrize(("point", "target"), [("sender", 0.97), ("receiver", 0.93)])
def test_another_testbed(shared, point, target):
    found = answers(shared, point)
    assert sum(true == named for true, named in found) >= target * len(found)


def test_another_testbed_without_the_first_packets(shared):
    found = answers(shared, "sender", Degradation(skip=60))
    assert sum(true == named for true, named in found) >= 0.85 * len(found)
    assert sum(named not in (true, "unknown") for true, named in found) < 0.05 * len(found)


def test_real_routers(shared):
    with (shared / "captures" / "MANIFEST.tsv").open() as manifest:
        rows = [row for row in csv.DictReader(manifest, delimiter="\t") if row["file"].startswith("public/")]
    named = {row["file"]: diagnose(shared / "captures" / row["file"])[0].cause for row in rows}
    assert named == {row["file"]: row["cause"] for row in rows}


def test_pauses_between_chunks_are_the_application(shared):
    flow = diagnose(shared / "captures/public/usc_mixed_app_ub_10M_q2M.pcap.gz")[0]
    assert [verdict.cause for verdict in flow.periods] == ["ub", "app"] * 4 + ["ub"]


@pytest.mark.parametrize("rank", [0, 1])
def test_a_shared_bottleneck_shows_with_the_rival_filtered_out(shared, tmp_path, rank):
    path = shared / "captures/public/usc_sb_10M_pause500.pcap.gz"
    port = int(diagnose(path)[rank].receiver.rpartition(":")[2]).to_bytes(2)
    own = [packet for packet in packets_of(path) if port in (packet[2][34:36], packet[2][36:38])]
    [flow] = diagnose(write(tmp_path / "a.pcap", own), min_size="1 MB")
    assert flow.cause == "sb"


def test_every_format_of_capture_is_diagnosed_or_has_no_flows(shared):
    paths = [path for path in (shared / "captures" / "formats").iterdir() if "NO_TCP" not in path.name]
    found = [diagnose(path, warn=lambda _: None) for path in paths]
    assert all(
        verdict.reason or verdict.evidence for one in found for flow in one for verdict in flow.periods
    )
    assert sum(map(len, found)) > len(paths)
