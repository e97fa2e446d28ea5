import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packets.simulated import CAUSES, tokens_of, transfer, write_capture

from tcplab.collectors import read_capture, sequences
from tcplab.collectors.records import RETRANSMITTED
from tcplab.collectors.sequences import BINS, FIELDS, MOST_IN_A_TENTH, PACKET_KINDS, Passages, Sequences
from tcplab.workflows.bench._traffic import SNAP, Transfer, frames, overlapping, seen_at, write

EVENTS, TIMES = seen_at(transfer("cw", 1, 300).simulate(), "sender")


def column(values, name):
    return values[:, list(FIELDS).index(name)]


def write_with_payload(path, made, times, origin, random):
    with path.open("wb") as file:
        file.write(struct.pack("<IHHIIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1))
        for frame, time in zip(made, np.rint(times * 1e6).astype(int) + origin, strict=True):
            headers, size = 34 + int(frame["size"]) // 4, 14 + int(frame["total"])
            file.write(struct.pack("<IIII", *divmod(time, 10**6), size, size))
            file.write(frame.tobytes()[: min(headers, SNAP)] + random.bytes(size - headers))
    return path


@settings(max_examples=10)
@given(st.integers(0, 2**32 - 1), st.integers(0, 2**32 - 1))
def test_addresses_ports_numbering_payload_and_clocks_change_nothing(tmp_path_factory, seed, isn):
    folder, random = tmp_path_factory.mktemp("rewritten"), np.random.default_rng(seed)
    original = write_with_payload(folder / "a.pcap", frames(EVENTS), TIMES, 10**15, np.random.default_rng(0))
    made, back = frames(EVENTS, isn=isn), EVENTS["back"]
    for (one, other), top in {("source", "target"): 2**32, ("source_port", "target_port"): 2**16}.items():
        ends = random.integers(1, top, 2)
        made[one], made[other] = np.where(back, *ends), np.where(back, *ends[::-1])
    theirs, our_clock, their_clock, ip_id = random.integers(2**31, size=4).astype(np.uint32)
    made["seq"] += theirs * back
    made["ack"] += theirs * ~back
    made["tsval"] += np.where(back, their_clock, our_clock)
    made["tsecr"] += np.where(back, our_clock, their_clock) * (made["tsecr"] > 0)
    made["id"] += np.uint16(ip_id & 0xFFFF)
    rewritten = write_with_payload(folder / "b.pcap", made, TIMES, int(random.integers(2 * 10**15)), random)
    assert len(tokens_of(original)) > 400
    np.testing.assert_array_equal(tokens_of(rewritten), tokens_of(original))
    np.testing.assert_array_equal(tokens_of(rewritten, binned=False), tokens_of(original, binned=False))


def test_a_token_owes_nothing_to_later_packets(tmp_path):
    for name, count in (("whole", len(EVENTS)), ("cut", 150)):
        with (tmp_path / name).open("wb") as file:
            write(file, iter([(frames(EVENTS)[:count], TIMES[:count])]))
    cut = tokens_of(tmp_path / "cut")
    assert len(cut) > 140
    np.testing.assert_array_equal(cut, tokens_of(tmp_path / "whole")[: len(cut)])


def test_fields_show_the_limits_that_were_simulated(tmp_path):
    late = {}
    for cause in CAUSES:
        late[cause] = tokens_of(write_capture(tmp_path / cause, transfer(cause, 0, 2000)), binned=False)[
            1000:-200
        ]

    def usual(cause, name):
        return np.nanmedian(column(late[cause], name))

    assert usual("rw", "window_use") > 0.8 > 0.1 > usual("ub", "window_use")
    assert usual("ub", "delay") > 0.3 > 0.1 > usual("cw", "delay")
    assert usual("ub", "pace") == pytest.approx(1, abs=0.02)
    uneven = {cause: np.mean(abs(column(late[cause], "spacing") - 1) > 0.1) for cause in ("ub", "sb")}
    assert uneven["ub"] < 0.02 and uneven["sb"] > 0.2  # of all packets, of which a third are ACKs
    assert usual("cw", "since_loss") < 5 and np.isnan(column(late["rw"], "since_loss")).all()


def test_fields_agree_with_the_packets_and_bins_with_numpy(tmp_path):
    path = write_capture(tmp_path / "a.pcap", transfer("cw", 0))
    flow, values, tokens = read_capture(path, keep_packets=True)[0], tokens_of(path, False), tokens_of(path)
    resent = column(tokens, "kind") == PACKET_KINDS.index("retransmission") + 1
    assert resent.any() and (resent == (flow.packets["flags"] & RETRANSMITTED > 0)).all()
    timed = ~np.isnan(flow.packets["rtt"])
    rtts = flow.packets["rtt"][timed]
    np.testing.assert_allclose(
        column(values, "delay")[timed], rtts / np.minimum.accumulate(rtts) - 1, atol=1e-6
    )
    for name, edges in FIELDS.items():
        assert len(edges) == BINS - 2
        bins = np.digitize(column(values, name), edges.astype(np.float32)) + 1
        np.testing.assert_array_equal(column(tokens, name), bins * ~np.isnan(column(values, name)))


def test_other_flows_and_the_size_of_chunks_change_nothing(tmp_path, monkeypatch):
    alone = tokens_of(write_capture(tmp_path / "alone.pcap", transfer("sb", 0)))
    with (tmp_path / "many.pcap").open("wb") as file:
        write(file, overlapping(transfer("sb", 0), 300_000, 100))
    capture = read_capture(tmp_path / "many.pcap", observe=(streamed := Sequences()), keep_packets=True)
    monkeypatch.setattr(sequences, "_CHUNK", 100)
    first, last = capture[0], capture[-1]
    for flow in (first, last):
        span = [flow.id], [0], [flow.periods[-1].end]
        np.testing.assert_array_equal(
            streamed.windows(*span), Sequences.of_flow(flow.packets, flow.record).windows(*span)
        )
    begin, *_, stop = (passages := streamed.passages([first.id], [0], [1e9])).knots[0]
    np.testing.assert_array_equal(passages.tokens[begin:stop], alone)


def test_a_fast_flow_is_thinned(tmp_path):
    path = write_capture(tmp_path / "fast.pcap", Transfer(10_000, rate=1e9, rtt=0.001, queue=200))
    tenths = int(read_capture(path)[0].periods[-1].end * 10) + 1
    assert len(tokens_of(path)) == tenths * MOST_IN_A_TENTH < 10_000


@given(st.lists(st.integers(0, 200), min_size=33, max_size=33), st.floats(0, 1), st.integers(1, 100))
def test_a_window_is_consecutive_packets_of_its_own_passage(knots, place, length):
    knots.sort()
    passages = Passages(np.arange(1, 201)[:, None], np.array([knots]))
    window = passages.cut(np.array([0]), np.array([place]), length)[0, :, 0]
    real = window[: min(length, knots[-1] - knots[0])]
    assert (np.diff(real) == 1).all() and ((knots[0] < real) & (real <= knots[-1])).all()
    assert len(window) == length and not window[len(real) :].any()


def test_windows_are_spread_over_time_and_not_over_packets():
    # A busy first quarter with 8,000 packets, and three quiet ones with 2,400.
    knots = np.cumsum([0] + [1000] * 8 + [100] * 24)
    windows = Passages(np.arange(knots[-1])[:, None], knots[None]).spread()
    assert np.mean(windows < 8000) == 0.25
