"""The measurements, with their units, that evidence and advice are made of."""

from typing import NamedTuple

import numpy as np

from ...collectors.features import Timeline
from ...collectors.features.terms import Columns
from ...collectors.records import AT_LEAST, AT_SENDER, Array


class Figures(NamedTuple):
    """Of one stretch. Rates are payload bits a second, sizes bytes, and NaN means not measured."""

    bytes: float
    throughput: float
    capacity: float
    others: float
    """The rate of the capture's other flows."""
    base_rtt: float
    mean_rtt: float
    queued: float
    """This and the next five are shares of the time."""
    idle: float
    window_full: float
    window_closed: float
    timeouts: float
    ceiling: float
    window: float
    largest_window: float
    window_held: float
    """The share of ACKs that took new data without moving the window's edge, as when data goes unread."""
    peak_flight: float
    low_flight: float
    growth: float
    """In segments a round trip."""
    resent: float
    events: float
    marks: float
    event_rate_jump: float
    by_timer: float
    short_segments: float
    segments: float
    missed: float
    beside_sender: float
    """Whether the capture was taken next to the sender, yet behind a queue."""
    handshake: float
    unscaled: float
    """Whether the handshake left the window without a scale."""


def figures_of(timeline: Timeline, starts: Array, sums: Columns) -> Array:
    """A row for each stretch, in the order of `Figures`."""
    owners = timeline.flow_of_slice[starts]
    flows, path = timeline.flows, timeline.paths.at(owners)

    def per(part: str, whole: str) -> Array:
        return np.asarray(sums[part] / np.where(sums[whole] > 1e-9, sums[whole], np.nan))

    def of_flow(values: Array, known: Array) -> Array:
        return np.asarray(np.where(known, values, np.nan)[owners])

    acknowledged = flows["ack_packets"] > 0
    scaled = acknowledged & (flows["scale_source"] != AT_LEAST)
    with np.errstate(all="ignore"):
        columns = {
            "bytes": sums["new_bytes"],
            "throughput": 8 * per("new_bytes", "seconds"),
            "capacity": of_flow(8 * timeline.paths.capacity, flows["capacity"] > 0),
            "others": 8 * per("other_bytes", "seconds"),
            "base_rtt": path.base_rtt,
            "mean_rtt": np.where(flows["rtt_known"][owners], per("rtt_sum", "rtt_samples"), np.nan),
            "queued": per("queued", "judged"),
            "idle": per("idle", "seconds"),
            "window_full": np.fmax(per("round_filled_s", "round_seconds"), per("tight", "seconds")),
            "window_closed": per("closed", "seconds"),
            "timeouts": per("stalled", "seconds"),
            "ceiling": per("ceiling_s", "calm_seconds"),
            "window": np.where(scaled[owners], per("window_s", "seconds"), np.nan),
            "largest_window": np.where(scaled[owners], path.top_window, np.nan),
            "window_held": per("edge_held", "acks"),
            "beside_sender": ((flows["capture_point"] != AT_SENDER) & (flows["upstream_rtt"] < 2e-4))[owners],
            "peak_flight": per("round_peak_s", "round_seconds"),
            "low_flight": per("round_peak_s", "round_seconds") * (1 - per("round_swing_s", "round_seconds")),
            "growth": per("growth_s", "calm_seconds"),
            "resent": sums["resent_bytes"] / (sums["resent_bytes"] + sums["new_bytes"]),
            "events": sums["events"],
            "marks": sums["marks"],
            "event_rate_jump": per("event_rate_jump", "event_pairs"),
            "by_timer": per("by_timer", "sent_bytes"),
            "short_segments": sums["short_segments"],
            "segments": sums["segments"],
            "missed": of_flow(
                flows["missed_bytes"] / (flows["missed_bytes"] + flows["payload_bytes"]), acknowledged
            ),
            "handshake": flows["handshake"][owners],
            "unscaled": (flows["handshake"] & (flows["window_scale"] <= 0))[owners],
        }
    matrix = np.array([columns[name] for name in Figures._fields], dtype=float).T
    matrix[np.isinf(matrix)] = np.nan
    return matrix
