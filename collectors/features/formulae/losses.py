"""How often congestion is signalled, and what the queue was like just before."""

import numpy as np

from ...records import Array
from ..terms import Columns, Paths


def features(sums: Columns, path: Paths, flows: Array) -> Columns:
    events = np.where(sums["events"] > 0.5, sums["events"], np.nan)
    rtt_before = sums["event_rtt"] / events
    segments = sums["sent_bytes"] / path.mss
    flight = sums["flight_s"] / sums["seconds"] / path.mss
    return {
        "event_rate": np.sqrt(sums["events"] / segments),
        # Mathis's law makes this about 1.2 where loss alone sets Reno's window.
        "loss_law": np.log1p(flight * np.sqrt(sums["events"] / segments)),
        "losses_per_event": np.log1p(sums["resent_bytes"] / path.mss / events),
        "events_marked": sums["marks"] / events,
        "queue_before_loss": 1 - path.base_rtt / rtt_before,
        "queue_place_before_loss": np.minimum(
            (rtt_before - path.base_rtt) / np.maximum(path.top_rtt - path.base_rtt, 0.03 * path.base_rtt), 2
        ),
    }
