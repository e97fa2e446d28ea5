import random
from collections import deque

import numpy as np
import pytest

from tcplab.scenarios.traffic.wtcp import Wtcp
from tcplab.scenarios.traffic.wtcp_control import LOWEST_RATE, REPORT, hear, new_control, receive, wait

CAPACITY, RTT, QUEUE = 400, 0.06, 24


def simulate(loss, k, seconds=20):
    """The shares of a drop-tail link that arrive and that overflow, with random loss behind the link."""
    chance, now, free_at = random.Random(1), 1.0, 0.0
    control, known, reports = new_control(RTT, now)[0], np.zeros(1, REPORT)[0], deque()
    number = overflowed = 0
    while now < 1 + seconds:
        while reports and reports[0][0] <= now:
            heard_at, report = reports.popleft()
            hear(control, report, heard_at)
        wait(control, now)
        number += 1
        if free_at - now > QUEUE / CAPACITY:
            overflowed += 1
        else:
            free_at = max(free_at, now) + 1 / CAPACITY
            if chance.random() >= loss:
                receive(known, number, now, free_at + RTT / 2, k)
                reports.append((free_at + RTT, known.copy()))
        now += 1 / control["rate"]
    return known["received"] / CAPACITY / seconds, overflowed / CAPACITY / seconds


@pytest.mark.parametrize("loss", [0, 0.01, 0.05])
def test_the_sender_keeps_its_rate_on_random_loss_and_lowers_it_on_congestion(loss):
    goodput, overflowed = simulate(loss, k=Wtcp(name="stream").k)
    assert goodput > 0.8
    assert 0 < overflowed < 0.02


def test_without_judging_random_loss_holds_the_sender_back():
    assert simulate(0.05, k=0)[0] < 0.35


def test_the_sender_all_but_stops_when_nothing_comes_back():
    control = new_control(RTT, 1.0)[0]
    for now in np.arange(1, 20, 0.01):
        wait(control, now)
    assert control["rate"] == LOWEST_RATE


def test_a_late_packet_is_no_loss():
    report = np.zeros(1, REPORT)[0]
    for number, arrived in [(1, 1.01), (2, 1.02), (4, 1.04), (3, 1.5), (5, 1.05)]:
        receive(report, number, number / 100, arrived, 2)
    assert (report["number"], report["congested_at"]) == (5, 0)


@pytest.mark.emulation
def test_in_the_lab_the_sender_outruns_reno_behind_a_lossy_hop(tcplab, tmp_path):
    from tcplab.workflows import compare_senders

    (scenario := tmp_path / "short.yaml").write_text(
        """
name: short
topology: {bottleneck: {rate: 5 Mbit/s, rtt: 40 ms}, last_hop: {}}
flows: [{name: sender, duration: 3 s}]
vary: {topology.last_hop.loss: 5 %}
cases: {wtcp: {flows.sender.kind: wtcp}, reno: {flows.sender.congestion_control: reno}}
targets: [loss under 0.1%]
seed: 1
"""
    )
    outcome = tcplab("run", scenario, "-o", tmp_path / "out")
    assert outcome.status == 0, outcome.err
    goodput = compare_senders(tmp_path / "out").set_index("sender")["goodput"]
    assert goodput["reno"] < 0.5 < goodput["wtcp"] < 1
    verdict = next(line for line in outcome.out.splitlines() if "reno" in line and "loss under 0.1%" in line)
    assert verdict.split()[-4:-1] == ["0", "1", "0"]
