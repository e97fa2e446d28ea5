"""Real TCP in real namespaces. One campaign records all cases side by side."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from tcplab.core import InputError, TcplabError
from tcplab.labeling import label, load_dataset, open_runs
from tcplab.scenarios import run
from tcplab.workflows.bench import bench

pytestmark = pytest.mark.emulation

LINK = {"rate": "6 Mbit/s", "rtt": "60 ms", "queue": "1 bdp"}
SERVER = """
import socket, sys
with socket.create_server(("", int(sys.argv[1]))) as server:
    peer = server.accept()[0]
    print(sum(iter(lambda: len(peer.recv(65536)), 0)))
"""
CLIENT = """
import socket, sys
with socket.create_connection((sys.argv[1], int(sys.argv[2]))) as peer:
    peer.sendall(bytes(3_000_000))
"""
PROGRAM = {
    "kind": "program",
    "server": [sys.executable, "-c", SERVER, "{port}"],
    "command": [sys.executable, "-c", CLIENT, "{to}", "{port}"],
}


def scenario(name, link=(), flow=(), others=(), topology=(), **keys):
    return {
        "name": name,
        "topology": dict(topology)
        if "kind" in topology
        else {"bottleneck": LINK | dict(link)} | dict(topology),
        "flows": [{"name": "download", "duration": "5 s"} | dict(flow), *others],
    } | keys


def stream(rate, **keys):
    return {"name": "stream", "kind": "udp", "from": "sender2", "rate": rate} | keys


CAUSES = {
    "alone": ("ub", {}),
    "deep-queue": ("ub", {"link": {"queue": "20 bdp"}, "flow": {"receive_window": "3 bdp"}}),
    "background": ("ub", {"others": [stream("5 %")]}),
    "stream": ("sb", {"others": [stream("50 %")]}),
    "rivals": ("sb", {"others": [{"name": "rival", "from": "sender2", "count": 3}]}),
    "window": ("rw", {"flow": {"receive_window": "0.4 bdp"}}),
    "reader": ("rw", {"flow": {"read_rate": "30 %", "receive_buffer": "2 bdp"}}),
    "loss": ("cw", {"link": {"loss": "5 %"}, "flow": {"congestion_control": "reno"}}),
    "loss-after": ("cw", {"link": {"loss": "10 %", "loss_at": "after", "loss_burst": 2}}),
    "writer": ("app", {"flow": {"write_rate": "30 %"}}),
    "buffer": ("sndbuf", {"flow": {"send_buffer": "0.5 bdp"}}),
    "policer": ("policer", {"link": {"policer": {"rate": "30 %", "burst": "30 kB"}}}),
    "short": ("short", {"link": {"rate": "50 Mbit/s"}, "flow": {"size": "40 kB"}}),
    "ecn": ("ub", {"link": {"discipline": "codel", "ecn": True, "queue": "1 MB", "rtt": "20 ms"}}),
    "red": ("ub", {"link": {"discipline": "red", "queue": "5 bdp"}}),
    "ipv6": ("ub", {"topology": {"ipv6": True, "mtu": 1280}}),
    "offloads": ("ub", {"hosts": {"offloads": True, "timestamps": False, "sack": False}, "link": {"queue": "9 bdp"}}),
    "batches": ("ub", {"link": {"reverse": {"batch": "10 ms"}}}),
    "points": ("ub", {"topology": {"access": {"rtt": "20 ms"}}, "capture": ["middle", "receiver"]}),
    "program": ("ub", {"flow": PROGRAM | {"duration": "20 s"}}),
    # Without a delay, kernel links need no netem, which not every kernel has.
    "kernel": ("ub", {"link": {"rtt": "0 ms", "queue": "60 kB"}, "topology": {"shaping": "kernel"}}),
    "kernel-shared": ("sb", {
        "link": {"rtt": "0 ms", "queue": "60 kB"}, "topology": {"shaping": "kernel"}, "others": [stream("50 %")],
    }),
    "parking-lot": ("sb", {
        "topology": {"kind": "parking_lot", "bottlenecks": [LINK | {"rate": "20 Mbit/s", "rtt": "2 ms"}, LINK]},
        "others": [stream("50 %", to="h3") | {"from": "h2"}],
    }),
    "graph": ("ub", {
        "topology": {"kind": "graph", "links": [{"from": "a", "to": "b"}, {"from": "c", "to": "b"} | LINK]},
        "flow": {"from": "a", "to": "c"},
    }),
}  # fmt: skip


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    (folder / "link.trace").write_text(
        "".join(f"{time}\n" for time in [*range(2, 500, 2), *range(500, 1001, 10)])
    )
    traced = scenario(
        "trace", topology={"bottleneck": {"trace": "link.trace", "rtt": "20 ms", "queue": "200 kB"}}
    )
    (folder / "trace.yaml").write_text(json.dumps(traced))
    events = [{"at": "3 s", "set": {"flows.download.receive_window": "0.4 bdp"}}]
    others = [
        folder / "trace.yaml",
        scenario("timeline", flow={"duration": "6 s"}, timeline=events),
        scenario("surprise", flow={"expect": "rw"}),
        scenario("web", flow={"kind": "web", "object_size": "10 kB", "think_time": "0.1 s"}),
    ]
    run(
        [*(scenario(name, **keys) for name, (_, keys) in CAUSES.items()), *others],
        folder / "out",
        allow_programs=True,
    )
    return folder / "out"


@pytest.fixture(scope="module")
def runs(folder):
    return {one.record["scenario"]["name"]: one for one in open_runs(folder)}


@pytest.fixture(scope="module")
def rows(folder):
    table = load_dataset(folder)
    return table[table["flow"] == "download"]


def fields(capture, *names, where="tcp"):
    if not shutil.which("tshark"):
        pytest.skip("tshark is not installed")
    command = ["tshark", "-n", "-r", capture, "-Y", where, "-Tfields", *(f"-e{name}" for name in names)]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [line.split("\t") for line in output.splitlines()]


@pytest.mark.parametrize("name", CAUSES)
def test_the_counters_give_the_cause_that_was_built(rows, name):
    own = rows[(rows["scenario"] == name) & (rows["view"] == "sender")]
    assert own.loc[(own["end"] - own["start"]).idxmax(), "label"] == CAUSES[name][0]


def test_the_truth_wins_over_what_was_expected(rows, folder, tcplab):
    assert set(rows[rows["scenario"] == "surprise"]["label"]) == {"ub"}
    assert "surprise expected rw, but the counters give ub" in tcplab("relabel", folder).err


def test_the_truth_follows_a_timeline(runs):
    start, truth = runs["timeline"].record["started"], runs["timeline"].flows[0].truth
    assert label(truth, start + 1, start + 2.9).cause == "ub"
    assert label(truth, start + 4.5, start + 6).cause == "rw"


@pytest.mark.parametrize(
    ("name", "reason"), [("alone", "queue"), ("loss", "random"), ("policer", "policer"), ("red", "early")]
)
def test_drops_are_logged_with_their_reason_and_match_the_kernels_retransmissions(runs, name, reason):
    drops = runs[name].drops
    assert drops["reason"].mode()[0] == reason
    assert runs[name].tcp_info["retransmits"].max() == pytest.approx(len(drops), rel=0.2, abs=5)


def test_ecn_marks_in_place_of_drops(runs):
    assert runs["ecn"].queues["marked"].max() > 0
    assert runs["ecn"].drops.empty


def test_a_trace_sets_the_rate(runs):
    served = runs["trace"].queues.query("link == 'r1>r2'").set_index("time")["served"]
    end = served.index[-2]
    last_three_laps = served[end] - np.interp(end - 3, served.index, served)
    assert last_three_laps == pytest.approx(3 * 300 * 1514, rel=0.03)


def test_acks_arrive_in_batches(runs):
    times = np.array(
        fields(runs["batches"].captures["sender"], "frame.time_relative", where="tcp.len==0"), float
    )
    gaps = np.diff(times[10:, 0])
    assert np.mean((gaps < 0.002) | (gaps > 0.008)) > 0.95


def test_wireshark_sees_the_hosts_settings_and_no_payload(runs):
    packets = fields(
        runs["offloads"].captures["sender"], "tcp.len", "frame.cap_len", "tcp.options.timestamp.tsval"
    )
    assert max(int(length) for length, _, _ in packets) > 1500
    assert max(int(kept) for _, kept, _ in packets) <= 66
    assert not any(stamp for *_, stamp in packets)
    assert max(int(length) for (length,) in fields(runs["ipv6"].captures["sender"], "ipv6.plen")) == 1240


def test_each_capture_point_sees_the_first_packet_at_its_own_time(runs):
    seen = {
        point: float(fields(file, "frame.time_epoch", where="tcp.len>0")[0][0])
        for point, file in runs["points"].captures.items()
    }
    assert seen["middle"] - seen["sender"] == pytest.approx(0.010, abs=0.003)
    assert seen["receiver"] - seen["middle"] == pytest.approx(0.032, abs=0.003)


def test_web_traffic_is_many_short_connections(rows):
    labels = rows[rows["scenario"] == "web"]["label"]
    assert len(labels) > 4
    assert labels.mode()[0] == "short"


def test_a_programs_output_is_kept(runs):
    assert (runs["program"].folder / "flow-0-server.log").read_text().strip() == "3000000"


def test_programs_need_leave(tmp_path):
    touching = scenario("program", flow={"kind": "program", "command": ["touch", str(tmp_path / "ran")]})
    with pytest.raises(InputError, match="--allow-programs"):
        run(touching, tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_failing_program_is_quoted_and_the_other_runs_are_kept(tmp_path):
    failing = scenario("program", flow={"kind": "program", "command": ["sh", "-c", "echo no luck; exit 3"]})
    with pytest.raises(TcplabError, match="sh ended with status 3: no luck"):
        run([failing, scenario("fine", flow={"duration": "0.5 s"})], tmp_path, allow_programs=True)
    assert set(load_dataset(tmp_path)["scenario"]) == {"fine"}


def test_kernel_links_hold_their_rate(runs):
    assert runs["kernel"].record["shaping"] == "kernel"
    assert runs["kernel"].record["fidelity"]["achieved_rate"] == pytest.approx(1, abs=0.03)


def test_a_lab_keeps_nothing_from_the_run_before(tmp_path):
    def plain(name):
        return scenario(name, flow={"size": "60 kB"})

    rough = scenario(
        "rough",
        {"loss": "10 %", "rtt": "10 ms", "discipline": "red", "ecn": True},
        {"duration": "1 s", "receive_buffer": "20 kB", "send_buffer": "20 kB"},
        hosts={"sack": False, "timestamps": False},
    )
    run([plain("a-fresh"), rough, plain("b-reused")], tmp_path, jobs=1)
    fresh, reused, _ = open_runs(tmp_path)
    assert reused.record["earlier_runs_in_lab"] >= 2
    names = ("tcp.flags", "tcp.hdr_len", "tcp.window_size_value", "tcp.options.wscale.shift")
    handshakes = [fields(one.captures["sender"], *names, where="tcp.flags.syn==1") for one in (fresh, reused)]
    assert len(handshakes[0]) == 2
    assert handshakes[0] == handshakes[1]
    for name in ("cwnd", "ssthresh", "rwnd", "mss"):
        assert fresh.tcp_info[name][0] == reused.tcp_info[name][0]
    assert reused.tcp_info["min_rtt"].min() == pytest.approx(fresh.tcp_info["min_rtt"].min(), abs=0.001)
    assert reused.drops.empty
    assert reused.queues["served"][0] == 0


def test_links_keep_their_delay_rate_and_queue():
    measured = list(bench(["links"]))
    assert len(measured) == 3
    assert all(row["met"] for row in measured), measured
