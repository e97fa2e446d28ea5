"""Periods, capacity and scores, on transfers whose truth is known."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest
from captures.craft import ACK, MSS, PSH, Packet, by_time, handshake, numbered, transfer

from tcplab.collectors import five_scores, read_capture

FRAME_BITS = 8 * 1514


def test_a_flow_that_fills_the_link_alone(flow_of):
    packets = transfer(segments=3000, queue=33)
    [period] = flow_of(packets).periods
    sent = sum(packet.length for packet in packets)
    assert period.kind == "bulk"
    assert period.scores["dispersion"] == pytest.approx(
        1 - 3000 * FRAME_BITS / (period.end - period.start) / 10e6, abs=0.015
    )
    assert period.scores["retransmission"] == pytest.approx(1 - 3000 * MSS / sent)
    assert 1.2 < period.scores["rtt"] < 2  # the queue holds one RTT
    assert period.scores["receiver_window"] == 0
    assert period.scores["burstiness"] < 0.15


def test_a_flow_held_back_by_the_receiver(flow_of):
    [period] = flow_of(transfer(window=10 * MSS + 128)).periods
    busy = 10 * FRAME_BITS / 10e6 / 0.0424
    expected = {
        "dispersion": 1 - busy,
        "retransmission": 0,
        "rtt": 1,
        "receiver_window": 1,
        "burstiness": 1 - busy,
    }
    assert period.scores == pytest.approx(expected, abs=0.07)


@pytest.mark.parametrize("end", ["sender", "receiver"])
@pytest.mark.parametrize(
    "settings",
    [
        {"rate": 1e6},
        {"rate": 100e6},
        {"rate": 2e9, "rtt": 0.005},
        {"share": 0.5},
        {"share": 0.25},
        {"loss": 0.03},
        {"window": 9000},
    ],
    ids=str,
)
def test_capacity_is_the_links_rate(settings, end, flow_of):
    packets = transfer(end, **settings)
    assert flow_of(packets).record["capacity"] == pytest.approx(settings.get("rate", 10e6), rel=0.1)


@pytest.mark.parametrize("how", ["batched ACKs", "jitter", "coarse clock"])
@pytest.mark.parametrize("window", [10 * MSS + 128, 1 << 22], ids=["idle link", "full link"])
def test_capacity_holds_when_times_are_blurred(how, window, flow_of):
    chance = random.Random(1)
    delays = {"batched ACKs": lambda time: -time % 0.0073, "jitter": lambda _: chance.uniform(0, 0.0006)}
    if how in delays:
        packets = transfer(window=window, ack_delay=delays[how])
    else:
        packets = [replace(p, time=math.floor(p.time * 1000) / 1000) for p in transfer(window=window)]
    assert flow_of(packets).record["capacity"] == pytest.approx(10e6, rel=0.1)


def _written(writes, spacing=0.002):
    """Each write, of so many bytes after such a pause, leaves evenly paced and is acknowledged 40 ms later."""
    packets, time, seq = handshake(), 0.04, 0
    for pause, size in writes:
        time += pause
        for at in range(0, size, MSS):
            length = min(MSS, size - at)
            flags = ACK | PSH * (at + length == size)
            packets += [
                Packet(time, seq=seq, length=length, flags=flags),
                Packet(time + 0.04, True, ack=seq + length),
            ]
            time, seq = time + spacing, seq + length
    return numbered(by_time(packets))


def test_a_senders_pacing_is_not_taken_for_the_capacity(flow_of):
    [period] = flow_of(_written([(0, 600_000)])).periods
    assert period.scores["dispersion"] is None
    assert "too few packets queued" in period.reasons["dispersion"]


@pytest.mark.parametrize(
    ("writes", "kinds"),
    [
        ([(0, 130 * MSS)], ["bulk"]),
        ([(0, 129 * MSS)], ["short"]),
        ([(0.1, 200)] * 30, ["app"]),
        ([(0, 200), (0, 300_000)], ["bulk"]),  # a header, then the body
        ([(0, 300_000), (1, 300_000)], ["bulk", "app", "bulk"]),
        ([(0, 300_000), (1, 30_000)], ["bulk", "app", "short"]),
        ([(0, 300_000), (0.06, 300_000)], ["bulk"]),  # the pause costs under a tenth
        ([(0, 300_000), *[(0.001, 100)] * 400, (0, 300_000)], ["bulk", "app", "bulk"]),
    ],
)
def test_isolate_and_merge(writes, kinds, flow_of):
    flow = flow_of(_written(writes))
    assert [period.kind for period in flow.periods] == kinds
    assert [period.start for period in flow.periods[1:]] == [period.end for period in flow.periods[:-1]]
    assert sum(period["bytes"] for period in flow.to_dict()["periods"]) == sum(size for _, size in writes)


def test_merges_do_not_compound_their_cost(flow_of):
    periods = flow_of(_written([(0.09, 200_000)] * 12)).periods
    assert len(periods) == 23


def test_slices_add_up_to_their_period(save):
    [flow] = read_capture(save(transfer()[:-2]), slice_seconds=0.1)
    assert len(flow.slices) > 8
    assert np.array_equal(flow.slices["start"][1:], flow.slices["end"][:-1])
    whole = five_scores(flow.slices["sums"].sum(axis=0), flow.record)
    assert whole == pytest.approx(list(flow.periods[0].scores.values()))
