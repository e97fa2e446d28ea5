"""The emulator's queue, fed with made-up arrivals and no clock, against a direct calculation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcplab.core.compiled import kernel
from tcplab.core.drops import DropReason
from tcplab.topologies.emulator import impairments, state
from tcplab.topologies.emulator.frames import mark_congestion
from tcplab.topologies.emulator.loop import _pop, admit, serve

RATE = 125_000.0  # bytes a second


@kernel
def _carry(loops, lanes, packets, frames, flights, drops, frame, times, lengths, out):
    loop = loops[0]
    for index in range(len(times)):
        admit(
            loop, lanes, packets, frames, flights, drops, 0, frame.ctypes.data, lengths[index], times[index]
        )
    serve(loop, lanes[0], packets, frames, flights, drops, np.inf)
    count = loop["flying"]
    for index in range(count):
        out[index, 0], out[index, 1] = packets[flights[0]["packet"]]["arrived"], flights[0]["due"]
        _pop(flights, loop)
    return count


def lane_with(**settings):
    lanes = np.zeros(1, state.LANE)
    defaults = {"first": state.NO_PACKET, "frame": 1514, "tokens": np.inf, "shaper_clock": -np.inf}
    for name, value in (defaults | settings).items():
        lanes[name] = value
    return lanes


def carry(times, lengths, **settings):
    """When each delivered packet arrived and was due, in the order of delivery; and the drops."""
    count, loops = len(times), np.zeros(1, state.LOOP)
    loops["free"] = state.NO_PACKET
    packets, flights, drops = (np.zeros(count, kind) for kind in (state.PACKET, state.FLIGHT, state.DROP))
    frames, out = np.zeros((count, 1536), np.uint8), np.zeros((count, 2))
    arrivals = np.asarray(times, float), np.broadcast_to(lengths, count).astype(np.int64)
    frame = np.zeros(1536, np.uint8)
    delivered = _carry(loops, lane_with(**settings), packets, frames, flights, drops, frame, *arrivals, out)
    return out[:delivered], drops[: loops["drops"][0]]


arrivals = st.lists(st.tuples(st.floats(1e-6, 0.02), st.integers(60, 1514)), min_size=1, max_size=80)


@given(arrivals, st.integers(3028, 20_000))
def test_a_fifo_equals_the_direct_calculation(packets, queue):
    times, lengths = np.cumsum([gap for gap, _ in packets]), [length for _, length in packets]
    accepted, expected, free_at = [], [], 0.0
    for time, length in zip(times, lengths, strict=True):
        if sum(size for start, size in accepted if start > time) + length <= queue:
            accepted.append((max(time, free_at), length))
            free_at = accepted[-1][0] + length / RATE
            expected.append((time, free_at + 0.05))
    delivered, drops = carry(times, lengths, rate=RATE, queue=queue, delay=0.05)
    assert delivered == pytest.approx(np.array(expected))
    assert list(drops["reason"]) == [DropReason.QUEUE] * (len(times) - len(expected))


@given(arrivals, st.integers(1514, 20_000))
def test_a_policer_passes_no_more_than_its_bucket_and_rate_allow_and_delays_nothing(packets, bucket):
    times, lengths = np.cumsum([gap for gap, _ in packets]), np.array([length for _, length in packets])
    delivered, _ = carry(times, lengths, policer_rate=RATE / 4, policer_burst=bucket)
    assert np.array_equal(delivered[:, 0], delivered[:, 1])
    passed = np.isin(times, delivered[:, 0])
    for first in range(len(times)):
        assert (
            np.cumsum((lengths * passed)[first:]) <= bucket + RATE / 4 * (times[first:] - times[first]) + 1e-6
        ).all()
    assert passed[np.cumsum(lengths) <= bucket].all()


@pytest.mark.parametrize("burst", [1, 5])
def test_loss_has_its_rate_and_its_length_of_bursts(burst):
    _, drops = carry(np.arange(40_000), 100, loss=0.05, loss_burst=burst, random=1)
    bursts = 1 + np.count_nonzero(np.diff(drops["time"]) > 1)
    assert len(drops) / 40_000 == pytest.approx(0.05, rel=0.15)
    assert len(drops) / bursts == pytest.approx(burst, rel=0.15)


def test_jitter_keeps_the_order_and_reordering_does_not():
    times = np.arange(2000) / 1000
    delivered, _ = carry(times, 100, delay=0.02, jitter=0.005)
    assert np.array_equal(delivered[:, 0], times)
    assert 0.005 < np.ptp(delivered[:, 1] - times) <= 0.01
    delivered, _ = carry(times, 100, delay=0.02, reorder=0.05, reorder_delay=0.0035)
    assert np.mean(np.diff(delivered[:, 0]) < 0) == pytest.approx(0.05, abs=0.02)


def test_an_idle_shaper_lets_its_burst_through():
    delivered, _ = carry(np.full(30, 10.0), 1000, rate=RATE, queue=1e6, burst=10_000)
    assert np.count_nonzero(delivered[:, 1] < 10.001) == 10
    assert delivered[-1, 1] == pytest.approx(10 + 20_000 / RATE)


def test_codel_waits_an_interval_and_then_drops_ever_faster():
    lane = lane_with(backlog=100_000)[0]
    times = [now for now in np.arange(1, 2, 0.001) if impairments.codel_signals(lane, 0.02, now)]
    assert np.diff([1, *times[:4]]) == pytest.approx([0.1, 0.1, 0.1 / 2**0.5, 0.1 / 3**0.5], abs=0.002)


@given(st.binary(min_size=18, max_size=18), st.integers(0, 255))
def test_a_mark_needs_an_ecn_sender_and_keeps_the_checksum_right(rest, traffic_class):
    frame = np.frombuffer(bytes(12) + b"\x08\x00\x45" + bytes([traffic_class]) + rest, np.uint8).astype(int)
    assert mark_congestion(frame) == bool(traffic_class & 3)
    if traffic_class & 3:
        assert frame[15] == traffic_class | 3
        assert (frame[14::2] * 256 + frame[15::2]).sum() % 0xFFFF == 0
