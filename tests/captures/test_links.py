import pytest
from captures import craft, wrappings
from captures.craft import changed, ether, ipv4, pcap, results, transfer

from tcplab.collectors import read_capture
from tcplab.core import InputError


@pytest.mark.parametrize("name", wrappings.SAME_HEADERS)
def test_every_link_and_tunnel_gives_the_same_results(name, save, usual):
    link, frame = wrappings.ALL[name]
    assert results(save(pcap(transfer(), frame, link))) == usual


@pytest.mark.parametrize("name", wrappings.LONGER_HEADERS)
def test_longer_headers_give_the_same_scores(name, save, usual):
    link, frame = wrappings.ALL[name]
    [flow], [expected] = results(save(pcap(transfer(), frame, link))), usual
    assert flow["payload_bytes"] == expected["payload_bytes"]
    assert flow["sender"] == ("192.0.2.1:40000" if name == "ip options" else "[2001:db8::1]:40000")
    assert flow["periods"][0]["scores"] == pytest.approx(expected["periods"][0]["scores"], abs=0.02)


def test_wireshark_finds_the_same_payload_in_every_wrapping(save):
    blocks = [craft.section(), *(craft.interface(link) for link, _ in wrappings.ALL.values())]
    for number, (_, frame) in enumerate(wrappings.ALL.values()):
        packets = changed(transfer()[:4], port=41000 + number, id=number + 1)
        blocks += [
            craft.enhanced(time, data, number, snap=2000) for time, data in craft.records(packets, frame)
        ]
    path = save(b"".join(blocks))
    theirs = {
        int(port): int(size)
        for port, size in craft.tshark(
            path, "tcp.srcport", "tcp.len", where="tcp.len > 0", options=("-d", "mpls.label==200,pwethcw")
        )
    }
    ours = {int(flow.record["sender_port"]): flow.payload_bytes for flow in read_capture(path)}
    assert ours == theirs == {41000 + number: craft.MSS for number in range(len(wrappings.ALL))}


def test_tcp_quoted_in_an_icmp_error_is_not_counted(save, usual):
    def with_error(packet):
        return [
            craft.plain(packet),
            ether(ipv4(packet, b"\x03\x04" + bytes(6) + ipv4(packet)[:60], protocol=1)),
        ]

    assert results(save(pcap(transfer(), with_error))) == usual


def test_frames_that_failed_their_checksum_are_left_out(save, usual):
    link, good = wrappings.ALL["radiotap"]
    assert (
        results(save(pcap(transfer(), lambda p: [wrappings.radiotap(good(p)[25:], 0x40), good(p)], link)))
        == usual
    )


@pytest.mark.parametrize(
    ("link", "frame", "cause"),
    [
        (220, craft.plain, "unsupported link type.*220"),
        (105, lambda p: wrappings.wifi(bytes(80), flags=0x41), "802.11 encryption"),
        (1, lambda p: ether(b"\0\x05\x81\x00" * 40 + ipv4(p), 0x8100), "limit of 32 nested headers"),
        (1, lambda p: ether(ipv4(p, bytes(40), protocol=17)), "no TCP among its 5 packets"),
        (1, lambda p: craft.plain(p)[:44], "snap length"),
    ],
)
def test_a_capture_without_readable_tcp_names_the_cause(link, frame, cause, save):
    with pytest.raises(InputError, match=f"0.pcap: .*{cause}"):
        read_capture(save(pcap(transfer()[:5], frame, link)))


def test_an_unsupported_interface_beside_a_good_one_is_a_warning(save):
    capture = read_capture(
        save(craft.pcapng(transfer()) + craft.interface(220) + craft.enhanced(0, bytes(64), 1))
    )
    assert len(capture) == 1
    assert ["1 packet with an unsupported link type" in warning for warning in capture.warnings] == [True]
