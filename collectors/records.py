"""The arrays in which flows are handed over: their packets, slices and periods.

Times are seconds from the connection's first packet, sizes are bytes, and rates are bits of Ethernet frames
a second. A number that the capture cannot give is NaN, or -1 in a field of integers.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Record = Any  # one element of a structured array

# A packet's flags. The low byte is TCP's own.
FIN, SYN, RST, PSH, ACK, URG, ECE, CWR = (1 << bit for bit in range(8))
CE = 1 << 8  # a router marked it: congestion experienced
FROM_SENDER = 1 << 12  # else it comes from the receiver
DATA = 1 << 13  # from the sender, with payload, and no probe
RETRANSMITTED = 1 << 14
REORDERED = 1 << 15  # sent once, but overtaken before the capture point
AFTER_GAP = 1 << 16  # the bytes before it were lost upstream, or missed by the capture
PROBE = 1 << 17  # a zero-window probe or keep-alive
SMALL = 1 << 18  # data that ends in a segment below the MSS
WINDOW_FULL = 1 << 19  # after this packet the receiver's window has next to no room
SACK = 1 << 20
DSACK = 1 << 21
DUPLICATE_ACK = 1 << 22
WINDOW_UPDATE = 1 << 23  # acknowledges nothing new, and moves the window's edge

# One packet as the sender saw it. The state (ack, window, outstanding, sacked) is that after the packet.
PACKET = np.dtype(
    [
        ("time", "f8"),  # when it left or reached the sender; never decreases within a flow
        ("seen", "f8"),  # when it passed the capture point
        ("number", "i8"),  # its frame number in Wireshark
        ("seq", "i8"),  # its first byte, counted from 0; for an ACK, the highest byte sent so far
        ("ack", "i8"),
        ("length", "i4"),  # payload; for an ACK, the bytes that it newly reports as delivered, SACK included
        ("window", "i4"),  # the receiver's, scaled
        ("outstanding", "i4"),  # highest byte sent - ack
        ("sacked", "i4"),  # the flight is outstanding - sacked
        ("rtt", "f4"),  # on an ACK, of the newest segment that it covers, unless that was sent twice
        ("slice", "i4"),  # counted from 0 within the flow
        ("flags", "i4"),
        ("tsval", "u4"),  # its timestamp option, as on the wire
        ("sack_begin", "i4"),  # the first SACK or D-SACK block, counted from `ack`
        ("sack_stop", "i4"),
    ],
    align=True,
)

# The columns of `sums`. Adding the rows of neighbouring slices gives the row of the whole stretch.
(
    SECONDS,
    SEGMENTS,  # data segments; a super-packet counts for as many as it holds
    NEW_BYTES,
    RESENT_BYTES,
    WIRE_BYTES,  # NEW_BYTES with their headers
    DELIVERED_BYTES,
    RTT_SAMPLES,
    RTT_SUM,
    WINDOW_SECONDS,  # time for which the receiver's window is known
    WINDOW_FULL_SECONDS,
    ROUND_SECONDS,  # the length of the round trips that ended here
    ROUND_SILENCE,  # the longest gap between ACKs in each of them
    ROUND_RTT_SECONDS,  # the length of those with an RTT sample
    ROUND_RTT,  # the lowest RTT in each of those, times its length
) = range(14)
SUMS = 14

BULK, SHORT, APPLICATION = range(3)
KINDS = ("bulk", "short", "app")

# A flow's slices follow each other without gaps, from its first data on. None spans two periods.
SLICE = np.dtype([("flow", "i8"), ("index", "i8"), ("start", "f8"), ("end", "f8"), ("sums", "f8", SUMS)])

PERIOD = np.dtype(
    [
        ("flow", "i8"),
        ("kind", "i8"),
        ("first_slice", "i8"),
        ("stop_slice", "i8"),  # exclusive
        ("start", "f8"),
        ("end", "f8"),
        ("sums", "f8", SUMS),
    ]
)

AT_SENDER, BETWEEN, AT_RECEIVER, UNPLACED = range(4)
CAPTURE_POINTS = ("sender", "between", "receiver", None)

# How the window scale is known. With AT_LEAST, `window` is a lower bound and WINDOW_FULL may be false alarm.
ANNOUNCED, INFERRED, AT_LEAST = range(3)

# A flow as known so far, and where its share of a batch lies.
FLOW = np.dtype(
    [
        ("id", "i8"),  # unique in the capture, in the order of first packets; id ^ 1 is the other direction
        ("slot", "i8"),  # a small index for carried state, free again once `last` has been seen
        ("packets_begin", "i8"),
        ("packets_stop", "i8"),
        ("slices_begin", "i8"),
        ("slices_stop", "i8"),
        ("periods_begin", "i8"),
        ("periods_stop", "i8"),
        ("origin_ns", "i8"),  # time 0, since the epoch
        ("sender", "u8", 2),  # an IPv6 or IPv4-mapped address
        ("receiver", "u8", 2),
        ("first_seq", "i8"),  # byte 0 as numbered on the wire
        ("payload_bytes", "i8"),  # all that was seen, as Wireshark sums it
        ("data_packets", "i8"),
        ("ack_packets", "i8"),
        ("retransmitted_packets", "i8"),
        ("retransmitted_bytes", "i8"),
        ("reordered_packets", "i8"),
        ("duplicate_packets", "i8"),  # captured twice, and left out of everything but payload_bytes
        ("missed_bytes", "i8"),  # acknowledged, but never seen
        ("dsacks", "i8"),
        ("zero_windows", "i8"),
        ("clock_steps", "i8"),
        ("min_rtt", "f8"),
        ("handshake_rtt", "f8"),
        ("upstream_rtt", "f8"),  # from the capture point to the sender and back
        ("capacity", "f8"),
        ("mss", "i4"),  # the payload of a full segment
        ("overhead", "i4"),  # the Ethernet, IP and TCP headers of one segment
        ("sender_port", "u2"),
        ("receiver_port", "u2"),
        ("window_scale", "i1"),
        ("scale_source", "i1"),
        ("capture_point", "i1"),
        ("first", "?"),  # the flow's first chunk
        ("last", "?"),
        ("handshake", "?"),
        ("timestamps", "?"),
        ("mss_known", "?"),  # else `mss` is the usual one, assumed
        (
            "rtt_known",
            "?",
        ),  # false away from the sender without timestamps: `rtt` then misses upstream queues
    ],
    align=True,
)
