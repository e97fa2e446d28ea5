import numpy as np
import pytest
from diagnose.recordings import exchanges, opening, segment, write
from hypothesis import given, settings
from hypothesis import strategies as st

from tcplab.analysis import monitor_qos
from tcplab.collectors import read_capture
from tcplab.collectors.qos.segments import sent_segments
from tcplab.collectors.records import DATA, DSACK, FROM_SENDER, PACKET, RETRANSMITTED, SACK


def only(*arguments, **options):
    (flow,) = monitor_qos(*arguments, **options)
    return flow


@settings(max_examples=8)
@given(st.integers(0, 99), st.sampled_from([0.01, 0.1]), st.sampled_from([1000, 2**32 - 200_000]))
def test_the_senders_capture_shows_exactly_which_copies_were_lost(transfer, seed, loss, isn):
    made = transfer(segments=400, loss=loss, queue=20, seed=seed, isn=isn)
    for flow in (only(made.sender), only(made.sender, receiver=made.receiver)):
        assert flow.segments["lost"].tolist() == made.lost.tolist()


def test_the_receivers_capture_shows_each_segment_whose_first_copy_was_lost(noisy):
    segments = only(noisy.receiver).segments
    assert set(segments["seq"][segments["lost"]]) == set(noisy.data["seq"][noisy.lost])


def test_one_way_delay_and_both_jitters_follow_their_definitions(congested):
    measures = only(congested.sender, receiver=congested.receiver).measures
    delays = (congested.data["receiver"] - congested.data["sender"])[~congested.lost]
    assert measures.clocks_agree
    np.testing.assert_allclose(measures.delay.value, delays, atol=2e-6)
    np.testing.assert_allclose(measures.jitter.value, abs(np.diff(delays)), atol=4e-6)
    smoothed = [0.0]
    for change in np.diff(delays):  # RFC 3550, section 6.4.1
        smoothed.append(smoothed[-1] + (abs(change) - smoothed[-1]) / 16)
    np.testing.assert_allclose(measures.rfc3550_jitter.value, smoothed[1:], atol=4e-6)


@pytest.mark.parametrize("error", [-3600, 0.5])
def test_a_wrong_clock_and_translated_addresses_change_neither_loss_nor_jitter(transfer, error):
    plain, skewed = (
        only(made.sender, receiver=made.receiver).measures
        for made in (
            transfer(segments=500, loss=0.02),
            transfer(segments=500, loss=0.02, clock_error=error, far_connection=17),
        )
    )
    assert not skewed.clocks_agree
    assert skewed.loss.value.tolist() == plain.loss.value.tolist()
    np.testing.assert_allclose(skewed.jitter.value, plain.jitter.value, atol=4e-6)
    np.testing.assert_allclose(skewed.delay.value, plain.delay.value, atol=1e-3)


def test_the_two_captures_may_be_given_the_other_way_round(noisy):
    swapped = only(noisy.receiver, receiver=noisy.sender)
    assert swapped.segments["lost"].tolist() == noisy.lost.tolist()


def test_rtt_and_throughput_of_a_full_link(congested):
    found = only(congested.sender).to_dict()
    assert found["throughput"]["mean"] == pytest.approx(5e6 * 1448 / 1514, rel=0.05)
    service = 8 * 1514 / 5e6
    assert found["rtt"]["min"] == pytest.approx(0.04 + service, abs=1e-4)
    assert found["rtt"]["max"] == pytest.approx(0.04 + 16 * service, abs=service)
    assert found["delay"] is None


def test_windows_share_out_the_packets(noisy):
    flow = only(noisy.sender, ["loss under 1%"])
    parts = [window.to_dict()["loss"] for window in flow.windows(3)]
    assert len(parts) > 3
    assert sum(part["failures"] for part in parts) == noisy.lost.sum()
    assert sum(part["trials"] for part in parts) == len(noisy.data)


def test_an_outage_shows_in_the_throughput_whether_or_not_the_path_comes_back(tmp_path):
    packets = [*opening(), *exchanges(0.1 + np.arange(300) / 100, 1460)]
    packets += exchanges(7.1 + np.arange(300) / 100, 1460, first=300 * 1460)
    packets += [segment(10 + 0.25 * 2**attempt, seq=600 * 1460, size=1460) for attempt in range(5)]
    windows = only(write(tmp_path / "a.pcap", packets)).windows(1)
    rates = {window.start: window.measures.throughput.value.sum() for window in windows}
    assert [second for second in range(14) if not rates[second]] == [4, 5, 6, 11, 12, 13]


def lost_in(record, *steps):
    """Steps are (time, segment) for data, and (time, segments acknowledged, flags) for ACKs."""
    packets, seen = np.zeros(len(steps), PACKET), set()
    packets["rtt"] = np.nan
    for packet, (time, place, *flags) in zip(packets, steps, strict=True):
        packet["time"] = time
        if flags:
            packet["ack"], packet["flags"] = 1448 * place, flags[0]
            packet["sack_begin"] = -1448 * place
            packet["sack_stop"] = 1448 - 1448 * place
        else:
            packet["seq"], packet["length"] = 1448 * place, 1448
            packet["flags"] = FROM_SENDER | DATA | RETRANSMITTED * (place in seen)
            seen.add(place)
    return np.flatnonzero(sent_segments(packets, record)["lost"]).tolist()


def test_what_was_sent_again_in_vain_is_no_loss(noisy):
    record = read_capture(noisy.sender)[0].record
    repaired = [(0, 0), (0, 1), (0.04, 0, SACK), (0.3, 0)]
    assert lost_in(record, *repaired, (0.35, 2, 0)) == [0]
    assert lost_in(record, *repaired, (0.301, 2, 0)) == [], "the ACK came too soon to answer the second copy"
    assert lost_in(record, *repaired, (0.35, 2, 0), (0.36, 2, SACK | DSACK)) == []
    go_back = [
        (0, 0),
        (0, 1),
        (0, 2),
        (0.04, 0, 0),
        (0.3, 0),
        (0.35, 1, 0),
        (0.35, 1),
        (0.35, 2),
        (0.4, 3, 0),
    ]
    assert lost_in(record, *go_back) == [0, 1]


def test_losses_in_another_testbed_agree_with_the_packets_that_arrived(shared):
    """Seeds without offloads, so that each packet in either capture is one segment."""
    for seed in (2000, 2005):
        ends = [shared / f"captures/recorded/{seed}-{end}.pcap.xz" for end in ("sender", "receiver")]
        sent, arrived = (max(flow.record["data_packets"] for flow in read_capture(end)) for end in ends)
        found = next(monitor_qos(ends[0])).segments["lost"].sum()
        assert found == pytest.approx(sent - arrived, rel=0.1, abs=2)
