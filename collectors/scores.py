"""The five scores of any stretch of a flow, from its sums."""

import numpy as np

from .records import (
    AT_LEAST,
    AT_RECEIVER,
    NEW_BYTES,
    RESENT_BYTES,
    ROUND_RTT,
    ROUND_RTT_SECONDS,
    ROUND_SECONDS,
    ROUND_SILENCE,
    RTT_SAMPLES,
    RTT_SUM,
    SECONDS,
    UNPLACED,
    WINDOW_FULL_SECONDS,
    WINDOW_SECONDS,
    WIRE_BYTES,
    Array,
    Record,
)

# With only a lower bound on the window, its score is an upper bound: of use only when it is this low.
_NEGLIGIBLE = 0.05


def five_scores(sums: Array, flow: Record) -> Array:
    """The scores in the order of `core.SCORES`, NaN where the capture cannot give one.

    `sums` has the shape (..., SUMS), and `flow` is one FLOW record or an array of them to match.
    """

    def ratio(above: Array, below: Array) -> Array:
        quotient: Array = above / np.where(below > 1e-9, below, np.nan)
        return quotient

    column = np.moveaxis(sums, -1, 0)
    # While a queue fills, the sender outruns the link.
    dispersion = np.maximum(1 - ratio(8 * column[WIRE_BYTES], column[SECONDS]) / flow["capacity"], 0)
    # The receiver misses the retransmissions that were lost too: the same share as of the new data.
    sent = column[NEW_BYTES] + column[RESENT_BYTES]
    sent = np.where(
        flow["capture_point"] == AT_RECEIVER, np.maximum(column[NEW_BYTES], column[RESENT_BYTES]), sent
    )
    retransmission = ratio(column[RESENT_BYTES], sent)
    rtt = ratio(column[ROUND_RTT], column[ROUND_RTT_SECONDS])
    rtt = np.where(np.isnan(rtt), ratio(column[RTT_SUM], column[RTT_SAMPLES]), rtt)
    rtt = np.where(flow["rtt_known"], np.maximum(rtt / flow["min_rtt"], 1), np.nan)
    window = np.clip(ratio(column[WINDOW_FULL_SECONDS], column[WINDOW_SECONDS]), 0, 1)
    window = np.where((flow["scale_source"] == AT_LEAST) & (window > _NEGLIGIBLE), np.nan, window)
    burstiness = ratio(column[ROUND_SILENCE], column[ROUND_SECONDS])
    burstiness = np.where(flow["capture_point"] == UNPLACED, np.nan, burstiness)
    return np.stack((dispersion, retransmission, rtt, window, burstiness), axis=-1)


def why_missing(score: str, acknowledged: bool, placed: bool, rtt_known: bool, timed: bool) -> str:
    """The reason for a score that is NaN. `timed` is whether the period lasts any time at all."""
    if score == "retransmission":
        return "no data was sent in this period"
    if not acknowledged:
        return "the capture holds no ACKs for this flow"
    if not timed:
        return "the period's packets all have the same time"
    if score == "dispersion":
        return "too few packets queued behind each other to show the capacity"
    if not placed:
        return "without handshake or timestamp echoes, the distance to the sender is unknown"
    if score == "receiver_window":
        return "the window, or without the handshake its scale, is unknown"
    if score == "burstiness":
        return "the period holds no whole round trip"
    if not rtt_known:
        return "away from the sender, the RTT shows only in TCP timestamps"
    return "no ACK in this period gives an RTT"
