"""Features of the whole connection, which all its stretches share."""

import numpy as np

from ...records import ANNOUNCED, AT_LEAST, AT_SENDER, Array
from ..terms import Columns, Paths


def features(sums: Columns, path: Paths, flows: Array) -> Columns:
    # A flow that fills an empty queue sees its RTT climb in slow start; a full queue leaves no room to.
    count = np.where(flows["handshake"] & (sums["start_samples"] > 2), sums["start_samples"], np.nan)
    mean = sums["start_sum"] / count
    return {
        "start_rtt_rise": np.where(count > 0, 1 - flows["min_rtt"] / sums["start_top"], np.nan),
        "start_rtt_variation": np.sqrt(np.maximum(sums["start_squares"] / count - mean**2, 0)) / mean,
        # A full segment takes longer over the narrow link than a SYN. If the flow fills that link, this is 1.
        "transmission": np.clip(
            (flows["min_rtt"] - flows["handshake_rtt"]) * path.held_rate / path.mss, -1, 3
        ),
        "flow_resent": np.sqrt(flows["retransmitted_bytes"] / flows["payload_bytes"]),
        "at_sender": flows["capture_point"] == AT_SENDER,
        "window_scale_known": (flows["scale_source"] != AT_LEAST) / 2
        + (flows["scale_source"] == ANNOUNCED) / 2,
    }
