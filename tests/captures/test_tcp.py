"""TCP as it is captured."""

import random
from dataclasses import replace

import numpy as np
import pytest
from captures import craft
from captures.craft import (
    ACK,
    FIN,
    MSS,
    PSH,
    RST,
    Packet,
    by_time,
    changed,
    handshake,
    numbered,
    pcap,
    results,
    transfer,
)

from tcplab.collectors import read_capture, scan
from tcplab.collectors.flows import connections
from tcplab.collectors.records import DATA, PROBE

WINDOW_LIMITED = {"window": 20 * 1024}


def scores(flow):
    return max(flow.periods, key=lambda period: period.end - period.start).scores


def reasons(flow):
    return max(flow.periods, key=lambda period: period.end - period.start).reasons


def data(time, segment, **settings):
    return Packet(time, seq=segment * MSS, length=MSS, **settings)


def ack(time, segments, **settings):
    return Packet(time, True, ack=segments * MSS, **settings)


@pytest.mark.parametrize("end", ["sender", "receiver"])
@pytest.mark.parametrize("isn", [2**32 - 1, 2**32 - 100_000, 2**31 - 100_000])
def test_sequence_numbers_and_timestamps_may_wrap(end, isn, save):
    wrapped = [
        replace(packet, isn=(isn, isn), stamps=tuple(stamp + 2**32 - 400 for stamp in packet.stamps))
        for packet in transfer(end)
    ]
    assert results(save(wrapped)) == results(save(transfer(end)))


@pytest.mark.parametrize("shift", [-1_699_999_999, 2_000_000_000])
def test_the_date_does_not_matter(shift, save, usual):
    packets = [replace(packet, time=round(packet.time, 6)) for packet in transfer()]
    blocks = [craft.enhanced(time + shift * 10**6, frame) for time, frame in craft.records(packets)]
    [flow] = results(save(craft.section() + craft.interface() + b"".join(blocks)))
    assert flow["periods"] == usual[0]["periods"]


@pytest.mark.parametrize("step", [-3600, -0.3, 2, 3600])
def test_a_step_of_the_clock_is_taken_out(step, flow_of):
    flow = flow_of([replace(p, time=p.time + step * (p.time > 0.7)) for p in transfer()])
    assert flow.record["clock_steps"] == 1
    assert scores(flow) == pytest.approx(scores(flow_of(transfer())), abs=0.02)


def test_a_true_pause_is_no_step_of_the_clock(flow_of):
    later = [replace(p, time=p.time + 5, stamps=(p.stamps[0] + 5000, p.stamps[1])) for p in transfer()[-2:]]
    assert flow_of(transfer()[:-2] + later).record["clock_steps"] == 0


@pytest.mark.parametrize("snap", [50, 54, 58, 63, 66, 70])
def test_a_snap_length_inside_the_options_leaves_the_main_figures(snap, flow_of):
    flow, whole = flow_of(pcap(transfer(), snap=snap)), flow_of(transfer())
    assert flow.payload_bytes == whole.payload_bytes
    assert flow.record["mss"] == MSS
    assert flow.record["retransmitted_packets"] == whole.record["retransmitted_packets"]
    for name in ("dispersion", "retransmission"):
        assert scores(flow)[name] == pytest.approx(scores(whole)[name], abs=0.02)


def _offloaded(packets):
    joined = []
    for packet in packets:
        last = joined[-1] if joined else None
        if (
            last
            and last.length
            and packet.length
            and (last.time, last.seq + last.length) == (packet.time, packet.seq)
        ):
            joined[-1] = replace(last, length=last.length + packet.length)
        else:
            joined.append(packet)
    return joined


@pytest.mark.parametrize("start", [0, 3], ids=["with handshake", "without"])
@pytest.mark.parametrize("total", [None, 0])
def test_super_packets_count_as_their_segments(start, total, flow_of):
    packets = _offloaded(transfer())
    assert max(packet.length for packet in packets) == 10 * MSS
    flow = flow_of(pcap(packets[start:], lambda p: craft.ether(craft.ipv4(p, total=total))))
    assert flow.record["mss"] == MSS
    for name in ("dispersion", "retransmission", "rtt", "burstiness"):
        assert scores(flow)[name] == pytest.approx(scores(flow_of(transfer()))[name], abs=0.02)


@pytest.mark.parametrize("mss", [76, 524, 8948])
@pytest.mark.parametrize("start", [0, 3], ids=["with handshake", "without"])
def test_tiny_and_jumbo_segments(mss, start, flow_of):
    def resized(packet):
        seq, ack, length = (
            value if value < 0 else value // MSS * mss for value in (packet.seq, packet.ack, packet.length)
        )
        sack = tuple(tuple(edge // MSS * mss for edge in edges) for edges in packet.sack)
        return replace(packet, seq=seq, ack=ack, length=length, sack=sack, mss=mss + 12)

    flow = flow_of([resized(packet) for packet in transfer()[start:]])
    assert flow.record["mss"] == mss
    assert [period.kind for period in flow.periods] == ["bulk"]
    assert scores(flow)["dispersion"] == pytest.approx(scores(flow_of(transfer()))["dispersion"], abs=0.02)


@pytest.mark.parametrize("ending", ["closed", "reset", "missed"])
def test_reused_ports_start_a_new_flow(ending, save, usual):
    first = (
        transfer() if ending == "closed" else transfer()[:-2] + [Packet(1.9, flags=RST)] * (ending == "reset")
    )
    second = [replace(packet, time=round(packet.time, 6) + 2, isn=(777, 99)) for packet in transfer()]
    assert [flow["periods"] for flow in results(save(first + second))] == [usual[0]["periods"]] * 2


def test_the_server_may_send(flow_of):
    opening = [
        replace(packet, back=not packet.back, time=packet.time + 0.04)
        for packet in handshake(0, stamps=(1, 1))
    ]
    opening = [replace(opening[0], time=0), replace(opening[1], time=0), opening[2]]
    flow = flow_of(opening + transfer()[3:])
    assert flow.to_dict()["capture_point"] == "sender"
    assert flow.packets["ack"].min() == 0
    assert scores(flow) == pytest.approx(scores(flow_of(transfer())), abs=1e-3)


def test_both_ends_may_send(save):
    packets = handshake()
    for turn in range(20):
        packets += [
            data(1 + turn, turn, ack=turn * 100),
            ack(1.04 + turn, turn + 1, seq=turn * 100, length=100),
        ]
    flows = results(save(numbered(packets)))
    assert [(flow["sender"], flow["payload_bytes"]) for flow in flows] == [
        ("192.0.2.1:40000", 20 * MSS),
        ("192.0.2.2:5001", 2000),
    ]
    assert flows[0]["min_rtt"] == 0.04


@pytest.mark.parametrize("settings", [{}, WINDOW_LIMITED, {"share": 0.5}, {"loss": 0.02}], ids=str)
@pytest.mark.parametrize(("place", "name"), [(0.4, "between"), (1, "receiver")])
def test_the_capture_point_is_found_and_corrected_for(settings, place, name, flow_of):
    # The narrow link lies before the capture point, so it sees what the receiver sees, a little sooner or later.
    rest = 0.02 * (1 - place)
    moved = by_time(
        replace(p, time=p.time + (rest if p.back else -rest)) for p in transfer("receiver", **settings)
    )
    flow, at_sender = flow_of(moved), flow_of(transfer(**settings))
    assert (flow.to_dict()["capture_point"], at_sender.to_dict()["capture_point"]) == (name, "sender")
    assert scores(flow) == pytest.approx(scores(at_sender), abs=0.06)


def test_without_timestamps_the_sender_loses_nothing_and_the_receiver_its_rtt(flow_of):
    assert scores(flow_of(changed(transfer(), stamps=None, mss=MSS))) == pytest.approx(
        scores(flow_of(transfer())), abs=0.02
    )
    flow = flow_of(changed(transfer("receiver", **WINDOW_LIMITED), stamps=None, mss=MSS))
    assert scores(flow)["receiver_window"] > 0.8
    assert reasons(flow) == {"rtt": "away from the sender, the RTT shows only in TCP timestamps"}


@pytest.mark.parametrize("end", ["sender", "receiver"])
def test_without_a_handshake_a_full_window_shows_its_scale(end, flow_of):
    flow = flow_of(transfer(end, **WINDOW_LIMITED)[101:])
    assert [flow.to_dict()[key] for key in ("capture_point", "mss", "window_scale")] == [end, MSS, 7]
    assert scores(flow)["receiver_window"] > 0.8


def test_without_a_handshake_an_unused_window_is_not_called_full(flow_of):
    flow = flow_of(transfer()[101:])
    assert flow.to_dict()["window_scale"] is None
    assert not scores(flow)["receiver_window"]


@pytest.mark.parametrize("end", ["sender", "receiver"])
def test_one_direction_gives_what_can_be_known(end, flow_of):
    flow = flow_of([packet for packet in transfer(end) if not packet.back])
    assert scores(flow)["retransmission"] == pytest.approx(
        scores(flow_of(transfer()))["retransmission"], abs=0.01
    )
    assert reasons(flow) == dict.fromkeys(
        ("dispersion", "rtt", "receiver_window", "burstiness"), "the capture holds no ACKs for this flow"
    )


@pytest.mark.parametrize("end", ["sender", "receiver"])
def test_packets_that_the_capture_missed_are_no_losses(end, flow_of):
    packets, chance = transfer(end, **WINDOW_LIMITED), random.Random(1)
    missed = {packet for packet in packets[20:-20] if chance.random() < 0.03}
    flow = flow_of([packet for packet in packets if packet not in missed])
    assert flow.record["missed_bytes"] == sum(packet.length for packet in missed) > 0
    assert flow.record["retransmitted_packets"] == 0
    assert scores(flow) == pytest.approx(scores(flow_of(packets)), abs=0.05)


@pytest.mark.parametrize(
    ("delay", "ttl"), [(2e-6, 64), (0.02, 63), (0.02, 64)], ids=["mirror", "router", "bridge"]
)
@pytest.mark.parametrize(
    "frame", [craft.plain, lambda p: craft.ether(craft.ipv6(p), 0x86DD)], ids=["ipv4", "ipv6"]
)
def test_packets_captured_twice_count_once(delay, ttl, frame, flow_of):
    packets = transfer()
    copies = [replace(packet, time=packet.time + delay, ttl=ttl) for packet in packets]
    flow, once = flow_of(pcap(by_time(packets + copies), frame)), flow_of(pcap(packets, frame))
    assert flow.payload_bytes == 2 * once.payload_bytes
    assert flow.to_dict()["periods"] == once.to_dict()["periods"]


def test_a_second_tap_may_be_the_only_one_later(flow_of):
    """A switch floods the first packets to every port, until it has learnt the address."""
    flooded = [replace(packet, time=packet.time - 1e-4, ttl=65) for packet in transfer()[:3]]
    assert scores(flow_of(by_time(flooded + transfer()))) == pytest.approx(
        scores(flow_of(transfer())), abs=1e-3
    )


@pytest.mark.parametrize(
    ("late", "counts"),
    [
        (data(1.0002, 1, id=11), (0, 1)),  # sent before the packet that overtook it
        (data(1.05, 1, id=13), (1, 0)),
        (data(1.03, 1, stamps=(99, 1)), (0, 1)),
        (data(1.001, 1, stamps=(101, 1)), (1, 0)),
    ],
)
def test_reordering_is_told_from_retransmission(late, counts, flow_of):
    stamps = late.stamps and (100, 1)
    early = [
        data(1, 0, id=10 * bool(late.id), stamps=stamps),
        data(1.0001, 2, id=12 * bool(late.id), stamps=stamps),
    ]
    record = flow_of([*handshake(), *early, late, ack(1.1, 3)]).record
    assert (record["retransmitted_packets"], record["reordered_packets"]) == counts


def test_sack_times_a_segment_and_karns_rule_spares_a_resent_one(flow_of):
    packets = [
        *handshake(), data(1, 0), data(1.01, 1), data(1.02, 2),
        ack(1.06, 0, sack=((MSS, 2 * MSS),)), ack(1.08, 0, sack=((MSS, 3 * MSS),)),
        data(1.09, 0), ack(1.1, 3), ack(1.14, 3, sack=((0, MSS),)),
    ]  # fmt: skip
    flow = flow_of(numbered(packets))
    acks = flow.packets[-5:][flow.packets[-5:]["flags"] & DATA == 0]
    assert acks["rtt"] == pytest.approx([0.05, 0.06, np.nan, np.nan], nan_ok=True)
    assert acks["sacked"].tolist() == [MSS, 2 * MSS, 0, 0]
    assert (flow.record["dsacks"], flow.record["retransmitted_packets"]) == (1, 1)


@pytest.mark.parametrize(("offset", "length"), [(-1, 0), (0, 1)], ids=["Linux", "Windows"])
def test_a_zero_window_is_a_full_window_and_its_probes_are_no_retransmissions(offset, length, flow_of):
    packets = [*handshake(), *(data(1, number) for number in range(4)), ack(1.04, 4, window=0)]
    for time in (1.3, 1.8, 2.8):
        packets += [Packet(time, seq=4 * MSS + offset, length=length), ack(time + 0.04, 4, window=0)]
    flow = flow_of(numbered([*packets, ack(4, 4), data(4, 4), ack(4.04, 5)]))
    assert np.count_nonzero(flow.packets["flags"] & PROBE) == 3
    assert (flow.record["zero_windows"], flow.record["retransmitted_packets"]) == (1, 0)
    assert scores(flow)["receiver_window"] > 0.95


def test_keep_alives_are_no_retransmissions(flow_of):
    packets = [*handshake(), data(1, 0, flags=ACK | PSH), ack(1.04, 1)]
    for time in (60, 120):
        packets += [Packet(time, seq=MSS - 1, length=1), ack(time + 0.04, 1)]
    flow = flow_of(numbered([*packets, Packet(130, seq=MSS, flags=FIN | ACK)]))
    assert flow.record["retransmitted_packets"] == 0
    assert flow.periods[-1].end == pytest.approx(1.04)


@pytest.mark.parametrize("end", ["sender", "receiver"])
def test_neither_neighbours_nor_the_size_of_batches_change_a_flow(end, save, monkeypatch):
    kinds = [{"segments": 2000}, {"segments": 2000, "share": 0.5}, {"loss": 0.02}]
    flows = [changed(transfer(end, **kind), port=41000 + number) for number, kind in enumerate(kinds)]
    alone = [results(save(packets))[0] for packets in flows]
    monkeypatch.setattr(connections, "_BATCH_SEGMENTS", 500)
    monkeypatch.setattr("tcplab.collectors.captures.reader._BLOCK", 1 << 14)
    path = save(by_time(packet for packets in flows for packet in packets))
    assert sum(1 for _ in scan(path)) > 4
    assert results(path) == alone


def test_a_live_scan_hands_over_the_same_packets_and_no_periods(save):
    path = save(transfer())
    batches = list(scan(path, live=True))
    assert sum(len(batch.packets) for batch in batches) == len(read_capture(path, keep_packets=True).packets)
    assert not any(len(batch.periods) for batch in batches)


def test_data_from_before_the_first_byte_gives_no_negative_score(save):
    strays = [Packet(0.05, seq=-50_000, length=MSS), Packet(0.051, seq=-2000, length=MSS)]
    [flow] = results(save(pcap(numbered(handshake() + strays))))
    assert [period["scores"]["retransmission"] for period in flow["periods"]] == [0]
