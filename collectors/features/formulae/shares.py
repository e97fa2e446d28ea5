"""Features that are one sum divided by another."""

import numpy as np

from ...records import Array
from ..terms import Columns, Paths

# For each sum, the features that are another sum divided by it.
_SHARES = {
    "seconds": {
        "idle": "idle",
        "starved": "starved",
        "window_closed": "closed",
        "window_tight": "tight",
        "window_use": "window_use_s",
        "timeouts": "stalled",
        "recovering": "recovering",
    },
    "round_seconds": {
        "ack_silence": "round_silence",
        "send_silence": "round_lull",
        "flight_swing": "round_swing_s",
        "window_peak_use": "round_use_s",
        "rounds_filling_window": "round_filled_s",
        "rounds_running_dry": "round_dry_s",
        "rate_jump": "round_jump_s",
        "rounds_calm": "calm_seconds",
    },
    "calm_seconds": {
        "flight_flat": "flat_s",
        "flight_growing": "growing_s",
        "flight_leaping": "leaping_s",
        "flight_shrinking": "shrinking_s",
        "flight_record": "record_s",
        "flight_ceiling": "ceiling_s",
        "flight_growth": "growth_s",
    },
    "spaced_bytes": {
        "acks_much_slower": "much_slower",
        "acks_slower": "slower",
        "acks_on_pace": "on_pace",
        "acks_faster": "faster",
        "acks_much_faster": "much_faster",
        "acks_even": "even_bytes",
    },
    "stamped_bytes": {
        "arrivals_even": "stamp_even",
        "arrivals_early": "stamp_early",
        "arrivals_off": "stamp_off",
        "arrivals_error": "stamp_error",
        "arrivals_blur": "stamp_blur",
    },
    "queued_spaced_bytes": {
        "queued_acks_even": "queued_even_bytes",
        "queued_acks_on_pace": "queued_on_pace",
        "queued_acks_faster": "queued_faster",
    },
    "queued_span_seconds": {"queued_span_jump": "queued_span_jump_s"},
    "queued_stamped_bytes": {
        "queued_arrivals_even": "queued_stamp_even",
        "queued_arrivals_early": "queued_stamp_early",
        "queued_arrivals_error": "queued_stamp_error",
    },
    "wait_seconds": {"ack_waits": "long_wait", "rtt_noise": "rtt_change"},
    "span_seconds": {
        "span_jump": "span_jump_s",
        "spans_even": "span_even_s",
        "spans_fast": "span_near_best_s",
    },
    "acks": {"window_edge_held": "edge_held", "acks_answered": "answered"},
    "answered": {"answer_delay": "answer_delay"},
    "sent_bytes": {
        "released_by_ack": "by_ack",
        "released_by_window": "by_window",
        "released_by_timer": "by_timer",
        "burst_share": "burst_share",
        "bursts_level": "burst_level",
        "bursts_filling_window": "burst_filling",
        "bursts_running_dry": "burst_dry",
    },
    "bursts": {"burst_jitter": "burst_jitter", "burst_size_jump": "burst_size_jump"},
    "short_segments": {"dry_gap_jump": "dry_gap_jump", "dry_size_jump": "dry_size_jump"},
    "all_event_pairs": {
        "flow_event_rate_jump": "all_event_rate_jump",
        "flow_event_gap_jump": "all_event_gap_jump",
    },
    "rounds": {"events_per_round": "events"},
    "event_pairs": {
        "event_rate_jump": "event_rate_jump",
        "event_rate_drift": "event_rate_drift",
        "event_gap_jump": "event_gap_jump",
        "event_flight_jump": "event_flight_jump",
    },
    "judged": {
        name: name
        for name in (
            *("queue_share", "queue_place", "queue_segments", "queued", "deeply_queued", "rtt_spread"),
            *(
                "use",
                "full",
                "half_full",
                "pace",
                "near_best",
                "at_best",
                "queued_but_slow",
                "empty_and_slow",
            ),
        )
    }
    | {"flight_to_bdp": "log_peak"},
    "queued": {"queued_use": "queued_use", "queued_pace": "queued_pace"},
}


def features(sums: Columns, path: Paths, flows: Array) -> Columns:
    features: Columns = {}
    for whole, parts in _SHARES.items():
        divisor = np.where(sums[whole] > 1e-9, sums[whole], np.nan)
        features |= {name: sums[part] / divisor for name, part in parts.items()}
    return features
