"""Link-layer headers. Each parser returns the kind of the next header, as an EtherType, and where it starts."""

from ...core.compiled import helper
from ..records import Array
from .segments import be16, be32, byte, le32

IPV4, IPV6, MPLS, PPP, PPPOE, ETHERNET = 0x0800, 0x86DD, 0x8847, 0x880B, 0x8864, 0x6558
# Kinds that have no EtherType.
IP, LLC, WIFI, WIFI_PADDED, SUBFRAMES = range(0x10000, 0x10005)
# Reasons to stop, which also index the counts of skipped frames.
OTHER, CUT, UNSUPPORTED, ENCRYPTED, TOO_DEEP = range(-5, 0)

SUPPORTED = "Ethernet, PPP, Linux cooked (SLL, SLL2), raw IP, loopback and 802.11"


@helper
def open_link(data: Array, at: int, end: int, link: int) -> tuple[int, int, int]:
    """For a frame of a LINKTYPE_ number. The third result tells interfaces and directions apart."""
    if link == 1:
        return ETHERNET, at, 0
    if link == 113:
        return (be16(data, at + 14), at + 16, be16(data, at)) if at + 16 <= end else (CUT, at, 0)
    if link == 276:
        if at + 20 > end:
            return CUT, at, 0
        return be16(data, at), at + 20, be32(data, at + 4) * 8 + byte(data, at + 10)
    if link in (101, 228, 229, 12, 14):
        return IP, at, 0
    if link in (0, 108):  # the address family's number differs between systems; the IP version does not
        return IP, at + 4, 0
    # A serial link may carry Cisco's framing in place of PPP's, and its first byte then says so.
    if link == 104 or (link == 50 and at < end and byte(data, at) & 0x7F == 0x0F):
        return (be16(data, at + 2), at + 4, 0) if at + 4 <= end else (CUT, at, 0)
    if link in (9, 50):
        return PPP, at, 0
    if link == 51:
        return PPPOE, at, 0
    if link == 105:
        return WIFI, at, 0
    if link == 127:
        kind, at = _radiotap(data, at, end)
        return kind, at, 0
    return UNSUPPORTED, at, 0


@helper
def _radiotap(data: Array, at: int, end: int) -> tuple[int, int]:
    if at + 8 > end:
        return CUT, at
    size, present = le32(data, at) >> 16, le32(data, at + 4)
    if size < 8 or at + size > end:
        return CUT, at
    field = 8
    while field + 4 <= size and byte(data, at + field - 1) & 0x80:  # more words of presence bits
        field += 4
    if present & 1:  # an aligned 64-bit clock comes before the flags
        field = (field + 7 & -8) + 8
    flags = byte(data, at + field) if present & 2 and field < size else 0
    if flags & 0x40:  # failed its checksum
        return OTHER, at
    return WIFI_PADDED if flags & 0x20 else WIFI, at + size


@helper
def _wifi(data: Array, at: int, end: int, padded: bool) -> tuple[int, int]:
    if at + 24 > end:
        return OTHER, at
    kind, flags = byte(data, at), byte(data, at + 1)
    if kind & 0x4F != 0x08:  # not a data frame with a body
        return OTHER, at
    if flags & 0x40:
        return ENCRYPTED, at
    size = 30 if flags & 3 == 3 else 24
    aggregated = False
    if kind & 0x80:  # QoS
        aggregated = at + size < end and byte(data, at + size) & 0x80 != 0
        size += 6 if flags & 0x80 else 2
    return SUBFRAMES if aggregated else LLC, at + (size + 3 & -4 if padded else size)


@helper
def step_link(data: Array, at: int, end: int, kind: int) -> tuple[int, int]:
    """Step over one header that lies below IP."""
    if at + 8 > end:  # too little for this header and anything behind it
        return CUT, at
    if kind == ETHERNET:
        return (be16(data, at + 12), at + 14) if at + 14 <= end else (CUT, at)
    if kind in (0x8100, 0x88A8, 0x9100):
        return be16(data, at + 2), at + 4
    if kind == IP:
        version = byte(data, at) >> 4
        return IPV4 if version == 4 else IPV6 if version == 6 else OTHER, at
    if kind in (MPLS, MPLS + 1):
        if not byte(data, at + 2) & 1:
            return MPLS, at + 4
        # Nothing names what the last label carries: IP, or Ethernet with or without a control word.
        version = byte(data, at + 4) >> 4
        return IP if version in (4, 6) else ETHERNET, at + (8 if version == 0 else 4)
    if kind == PPPOE:
        return PPP, at + 6
    if kind == PPP:
        if be16(data, at) == 0xFF03:
            at += 2
        size = 1 if byte(data, at) & 1 else 2
        protocol = byte(data, at) if size == 1 else be16(data, at)
        return IP if protocol in (0x21, 0x57) else MPLS if protocol == 0x281 else OTHER, at + size
    if kind in (WIFI, WIFI_PADDED):
        return _wifi(data, at, end, kind == WIFI_PADDED)
    if (kind == LLC or kind <= 1500) and be32(data, at) == 0xAAAA0300:  # up to 1500 it is a length
        return be16(data, at + 6), at + 8
    return OTHER, at
