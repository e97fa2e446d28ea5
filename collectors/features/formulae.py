"""The features of a stretch, from its sums. All are free of units, and NaN where nothing was measured."""

import numpy as np

from ..records import ANNOUNCED, AT_LEAST, AT_SENDER, Array
from .terms import Columns, Paths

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
    "bursts": {"burst_jitter": "burst_jitter"},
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


def _shares(sums: Columns) -> Columns:
    features: Columns = {}
    for whole, parts in _SHARES.items():
        divisor = np.where(sums[whole] > 1e-9, sums[whole], np.nan)
        features |= {name: sums[part] / divisor for name, part in parts.items()}
    return features


def _couplings(sums: Columns) -> Columns:
    """Alone in a full queue, more flight brings more delay and no more rate. With room, the reverse."""

    def covariance(one: str, other: str, product: str) -> Array:
        return (sums[product] - sums[one] * sums[other] / sums["judged"]) / sums["judged"]  # type: ignore[no-any-return]

    rtt, peak, rate = (
        np.maximum(covariance(name, name, f"{name}_squared"), 0)
        for name in ("log_rtt", "log_peak", "log_rate")
    )
    steady = 1e-4  # a variance below this is noise
    mean_pace = sums["queued_pace"] / sums["queued"]
    return {
        "rtt_variation": np.sqrt(rtt),
        "flight_variation": np.sqrt(peak),
        "rate_variation": np.sqrt(rate),
        "rtt_follows_flight": covariance("log_rtt", "log_peak", "log_rtt_peak") / (peak + steady),
        "rate_follows_flight": covariance("log_rate", "log_peak", "log_rate_peak") / (peak + steady),
        "rate_with_rtt": covariance("log_rate", "log_rtt", "log_rate_rtt")
        / np.sqrt((rate + steady) * (rtt + steady)),
        "queued_pace_variation": np.sqrt(
            np.maximum(sums["queued_pace_squared"] / sums["queued"] - mean_pace**2, 0)
        ),
    }


def _losses(sums: Columns, path: Paths) -> Columns:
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


def _against_path(sums: Columns, path: Paths) -> Columns:
    rate = sums["round_bytes"] / sums["round_seconds"]
    window = sums["window_s"] / sums["seconds"]
    own, others = (sums[name] / sums["seconds"] / path.capacity for name in ("sent_bytes", "other_bytes"))
    return {
        "flight_segments": np.log1p(np.minimum(sums["round_peak_s"] / sums["round_seconds"] / path.mss, 400)),
        "rounds": np.log1p(np.minimum(sums["rounds"], 30)),
        "segments_per_ack": np.log1p(np.minimum(sums["round_bytes"] / sums["acks"] / path.mss, 8)),
        "rate_to_best": rate / path.best_rate,
        "rate_to_best_span": np.where(path.best_span_rate > 0, rate / path.best_span_rate, np.nan),
        "best_to_capacity": path.held_rate / path.capacity,
        "window_to_bdp": np.clip(np.log(window / (path.capacity * path.base_rtt)), -3, 1.5),
        "window_to_largest": window / path.top_window,
        "window_updates": sums["window_updates"] / (sums["window_updates"] + sums["acks"]),
        "short_segments": np.sqrt(np.minimum(sums["short_segments"] * path.mss / sums["sent_bytes"], 1)),
        "top_queue": 1 - path.base_rtt / np.maximum(path.top_rtt, path.base_rtt),
        # The capture's other flows count as rivals as far as they, with this one, just fill its link.
        "rivals": np.minimum(others, 1) * np.exp(-(((own + others - 1) / 0.15) ** 2)),
    }


def _of_connection(flows: Array, latest: Columns) -> Columns:
    """A flow that fills an empty queue sees its RTT climb in slow start; a full queue leaves no room to."""
    count = np.where(flows["handshake"] & (latest["start_samples"] > 2), latest["start_samples"], np.nan)
    mean = latest["start_sum"] / count
    return {
        "start_rtt_rise": np.where(count > 0, 1 - flows["min_rtt"] / latest["start_top"], np.nan),
        "start_rtt_variation": np.sqrt(np.maximum(latest["start_squares"] / count - mean**2, 0)) / mean,
        "at_sender": flows["capture_point"] == AT_SENDER,
        "window_scale_known": (flows["scale_source"] != AT_LEAST) / 2
        + (flows["scale_source"] == ANNOUNCED) / 2,
    }


def features_of(sums: Columns, path: Paths, flows: Array, latest: Columns) -> Columns:
    """Every argument has one value for each stretch. Call it with division errors silenced."""
    features = _shares(sums) | _couplings(sums) | _losses(sums, path) | _against_path(sums, path)
    return {f"feature_{name}": value for name, value in (features | _of_connection(flows, latest)).items()}
