"""Each way of carrying a packet that the reader knows: a link type, and a function that makes the frame."""

import struct

from captures.craft import ether, ipv4, ipv6, plain, tcp

_SNAP = b"\xaa\xaa\x03\0\0\0\x08\x00"


def _label(bottom, label=100):
    return (label << 12 | bottom << 8 | 64).to_bytes(4)


def _pppoe(packet):
    body = b"\x00\x21" + ipv4(packet)
    return struct.pack(">BBHH", 0x11, 0, 7, len(body)) + body


def wifi(body, qos=None, flags=1, pad=b""):
    header = bytes((0x08 if qos is None else 0x88, flags, 0, 0)) + b"\x02\0\0\0\0\x01" * 3 + bytes(2)
    fourth_address = b"\x02\0\0\0\0\x04" if flags & 3 == 3 else b""
    return header + fourth_address + (b"" if qos is None else bytes((qos, 0))) + pad + body


def radiotap(frame, flags=0):
    """With two words of presence bits, and so padding before the clock."""
    return struct.pack("<BBHII4xQB", 0, 0, 25, 1 << 31 | 1 << 29 | 3, 0, 0, flags) + frame


def _subframe(body):
    return bytes(12) + len(body).to_bytes(2) + body + bytes(-(14 + len(body)) % 4)


def _aggregate(packet):
    other = _SNAP + ipv4(packet, bytes(9), protocol=253)
    return radiotap(wifi(_subframe(other) + _subframe(_SNAP + ipv4(packet)), qos=0x80))


def _outer(packet, protocol, body):
    return ether(ipv4(packet, body, protocol, net=10))


def _udp(packet, port, body):
    return _outer(packet, 17, struct.pack(">4H", 50000, port, 8 + len(body), 0) + body)


def _pieces(packet):
    body = tcp(packet)
    return [(at, body[at : at + 600], at + 600 < len(body)) for at in range(0, len(body), 600)]


def _fragments(packet):
    return [ether(ipv4(packet, part, fragment=more << 13 | at // 8)) for at, part, more in _pieces(packet)]


def _fragments6(packet):
    return [
        ether(ipv6(packet, struct.pack(">BBHI", 6, 0, at | more, packet.id) + part, 44), 0x86DD)
        for at, part, more in _pieces(packet)
    ]


def _extensions(packet):
    hop_by_hop, destination = bytes((60, 0, 1, 4, 0, 0, 0, 0)), bytes((51, 1, 1, 12)) + bytes(12)
    authentication = bytes((6, 4)) + bytes(22)
    return ether(ipv6(packet, hop_by_hop + destination + authentication + tcp(packet), 0), 0x86DD)


SAME_HEADERS = {
    "ethernet": (1, plain),
    "ethernet with a trailer": (1, lambda p: plain(p) + bytes(6)),
    "vlan": (1, lambda p: ether(b"\0\x05\x08\x00" + ipv4(p), 0x8100)),
    "qinq": (1, lambda p: ether(b"\0\x05\x81\x00\0\x06\x08\x00" + ipv4(p), 0x88A8)),
    "mpls": (1, lambda p: ether(_label(0) + _label(1) + ipv4(p), 0x8847)),
    "mpls pseudowire": (1, lambda p: ether(_label(1, 200) + bytes(4) + plain(p), 0x8847)),
    "pppoe": (1, lambda p: ether(_pppoe(p), 0x8864)),
    "pppoe link": (51, _pppoe),
    "ppp": (9, lambda p: b"\xff\x03\x00\x21" + ipv4(p)),
    "ppp compressed": (9, lambda p: b"\x21" + ipv4(p)),
    "serial ppp": (50, lambda p: b"\xff\x03\x00\x21" + ipv4(p)),
    "serial cisco": (50, lambda p: b"\x0f\x00\x08\x00" + ipv4(p)),
    "cisco hdlc": (104, lambda p: b"\x0f\x00\x08\x00" + ipv4(p)),
    "sll": (113, lambda p: struct.pack(">HHH8xH", 4 * (not p.back), 1, 6, 0x0800) + ipv4(p)),
    "sll2": (276, lambda p: struct.pack(">HHIHBB8x", 0x0800, 0, 2, 1, 4 * (not p.back), 6) + ipv4(p)),
    "raw": (101, ipv4),
    "raw ipv4": (228, ipv4),
    "bsd loopback": (0, lambda p: b"\x02\0\0\0" + ipv4(p)),
    "openbsd loopback": (108, lambda p: b"\0\0\0\x02" + ipv4(p)),
    "802.11": (105, lambda p: wifi(_SNAP + ipv4(p))),
    "radiotap": (127, lambda p: radiotap(wifi(_SNAP + ipv4(p), qos=0, flags=3))),
    "radiotap padded": (127, lambda p: radiotap(wifi(_SNAP + ipv4(p), qos=0, pad=bytes(2)), 0x20)),
    "802.11 aggregate": (127, _aggregate),
    "ip length 0": (1, lambda p: ether(ipv4(p, total=0))),
    "fragments": (1, _fragments),
    "fragments backwards": (1, lambda p: _fragments(p)[::-1]),
    "ip in ip": (1, lambda p: _outer(p, 4, ipv4(p))),
    "gre": (1, lambda p: _outer(p, 47, b"\0\0\x08\x00" + ipv4(p))),
    "gre with key": (1, lambda p: _outer(p, 47, b"\xb0\0\x65\x58" + bytes(12) + plain(p))),
    "erspan": (1, lambda p: _outer(p, 47, b"\x10\0\x88\xbe" + bytes(4) + b"\x10" + bytes(7) + plain(p))),
    "vxlan": (1, lambda p: _udp(p, 4789, b"\x08" + bytes(7) + plain(p))),
    "geneve": (1, lambda p: _udp(p, 6081, b"\x01\0\x65\x58" + bytes(4) + b"\xff\0\x01\0" + plain(p))),
}

# These lengthen the frame that crosses the link, and so change the capacity a little.
LONGER_HEADERS = {
    "ip options": (1, lambda p: ether(ipv4(p, options=b"\x01" * 8))),
    "ipv6": (1, lambda p: ether(ipv6(p), 0x86DD)),
    "raw ipv6": (229, ipv6),
    "macos loopback ipv6": (0, lambda p: b"\x1e\0\0\0" + ipv6(p)),
    "ipv6 extensions": (1, _extensions),
    "ipv6 fragments": (1, _fragments6),
    "6in4": (1, lambda p: _outer(p, 41, ipv6(p))),
}

ALL = SAME_HEADERS | LONGER_HEADERS
