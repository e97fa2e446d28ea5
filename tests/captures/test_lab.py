"""Real Linux TCP: the figures from its packets against the kernel's counters and the configured link."""

import json

import numpy as np
import pytest

from tcplab.collectors import read_capture
from tcplab.collectors.records import RETRANSMITTED
from tcplab.labeling import open_runs
from tcplab.scenarios import run

pytestmark = pytest.mark.emulation

RATE = 6e6
CASES = {
    "alone": {},
    "bbr": {"flows.download.congestion_control": "bbr"},
    "offloads": {"hosts.offloads": True},
    "loss": {"topology.bottleneck.loss": "2 %"},
    "window": {"flows.download.receive_window": "0.5 bdp"},
    "shared": {"flows.stream.count": 1},
}
SCENARIO = {
    "name": "figures",
    "topology": {"bottleneck": {"rate": "6 Mbit/s", "rtt": "50 ms", "queue": "1 bdp"}},
    "flows": [
        {"name": "download", "duration": "3 s", "congestion_control": "reno"},
        {"name": "stream", "kind": "udp", "from": "sender2", "rate": "50 %", "count": 0},
    ],
    "capture": ["receiver"],
    "cases": CASES,
    "runs": len(CASES),
}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    (folder / "figures.yaml").write_text(json.dumps(SCENARIO))
    run(folder / "figures.yaml", folder / "out")
    return {item.record["case"]: item for item in open_runs(folder / "out")}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("end", ["sender", "receiver"])
def test_figures_agree_with_the_kernel_and_the_link(recorded, case, end):
    kernel, drops = recorded[case].tcp_info, recorded[case].drops
    [flow] = read_capture(recorded[case].captures[end], keep_packets=True)
    last = kernel.iloc[-1]
    assert flow.record["capacity"] == pytest.approx(RATE, rel=0.1)
    assert flow.record["min_rtt"] == pytest.approx(0.05 + 8 * 1514 / RATE, abs=0.002)

    # The kernel's last look at the socket may come before its last packets.
    packets = flow.packets[flow.packets["time"] <= last["time"] - flow.origin]
    timed = packets[packets["rtt"] > 0]
    smoothed = np.interp(timed["time"] + flow.origin, kernel["time"], kernel["rtt"])
    assert np.median(timed["rtt"]) == pytest.approx(np.median(smoothed), rel=0.1)

    resent = packets["length"][packets["flags"] & RETRANSMITTED != 0].sum()
    if end == "sender":
        assert resent == pytest.approx(last["bytes_retransmitted"], abs=2 * 1448)
    else:  # it sees only those that got through
        lost_again = drops[(drops["flow"] == "download") & drops.duplicated(["flow", "seq"])]["payload"].sum()
        assert resent == pytest.approx(last["bytes_retransmitted"] - lost_again, abs=3 * 1448)
