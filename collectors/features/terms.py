"""Each slice held against the facts of its whole path. The results still add up from slice to slice."""

from typing import NamedTuple

import numpy as np

from ..records import Array

Columns = dict[str, Array]

_SPACING = (
    *("spaced_bytes", "even_bytes", "on_pace", "faster", "span_seconds", "span_jump_s"),
    *("stamped_bytes", "stamp_even", "stamp_early", "stamp_error"),
)


class Paths(NamedTuple):
    """The facts of flows' paths. Rates are payload bytes a second."""

    mss: Array
    base_rtt: Array
    top_rtt: Array
    capacity: Array
    """From the spacing of packet pairs, and never below what the flow reached."""
    held_rate: Array
    best_rate: Array
    best_span_rate: Array
    top_window: Array

    def at(self, indices: Array) -> "Paths":
        return Paths(*(fact[indices] for fact in self))


def paths_of(flows: Array, latest: Columns) -> Paths:
    """From the flows' records, and the running tallies of their latest slices."""
    mss = flows["mss"].astype(np.float64)
    held_rate = np.where(latest["held_rate"] > 0, latest["held_rate"], np.nan)
    capacity = np.fmax(flows["capacity"] / 8 * mss / (mss + flows["overhead"]), held_rate)
    rates = (held_rate, latest["best_rate"], latest["best_span_rate"])
    return Paths(mss, flows["min_rtt"], latest["top_rtt"], capacity, *rates, latest["top_window"])


def path_terms(tally: Columns, path: Paths) -> Columns:
    """Values times `judged`, the seconds of the slice's rounds. Call it with division errors silenced."""
    rtt = tally["low_rtt_s"] / tally["timed_seconds"]
    rate = tally["round_bytes"] / tally["round_seconds"]
    peak = tally["round_peak_s"] / tally["round_seconds"]
    usable = (rtt > 0) & (rate > 0) & (peak > 0) & (path.held_rate > 0) & (path.base_rtt > 0)

    # The lowest RTT of a round is above the path's own only if the queue never ran empty.
    queue = np.maximum(rtt - path.base_rtt, 0)
    noise = np.maximum(0.03 * path.base_rtt, 2 * path.mss / path.capacity)
    queued = queue > noise
    use, pace = rate / path.capacity, np.minimum(rate / path.held_rate, 1.2)
    # The floors keep the first rounds of slow start from outweighing all others.
    log_rtt, log_rate = np.log(rtt / path.base_rtt), np.log(np.maximum(pace, 0.1))
    log_peak = np.log(np.maximum(peak / (path.held_rate * path.base_rtt), 0.1))
    values = {
        "judged": 1.0,
        "queue_share": queue / rtt,
        "queue_place": queue / np.maximum(path.top_rtt - path.base_rtt, noise),
        "queue_segments": np.log1p(np.minimum(queue * path.held_rate / path.mss, 100)),
        "queued": queued,
        "deeply_queued": queued & (queue > 0.2 * path.base_rtt),
        "rtt_spread": 1 - rtt * tally["timed_seconds"] / tally["high_rtt_s"],
        "use": use,
        "full": use > 0.9,
        "half_full": use > 0.7,
        "pace": pace,
        "near_best": pace > 0.88,
        "at_best": pace > 0.96,
        "queued_use": queued * use,
        "queued_pace": queued * pace,
        "queued_pace_squared": queued * pace**2,
        "queued_but_slow": queued & (use < 0.8),
        "empty_and_slow": ~queued & (use < 0.8),
        "log_rtt": log_rtt,
        "log_peak": log_peak,
        "log_rate": log_rate,
        "log_rtt_squared": log_rtt**2,
        "log_peak_squared": log_peak**2,
        "log_rate_squared": log_rate**2,
        "log_rtt_peak": log_rtt * log_peak,
        "log_rate_peak": log_rate * log_peak,
        "log_rate_rtt": log_rate * log_rtt,
    }
    terms = {name: np.where(usable, tally["round_seconds"] * value, 0.0) for name, value in values.items()}
    # Only while a queue stands does uneven spacing prove that others' packets are in it.
    standing = usable & queued
    return terms | {f"queued_{name}": tally[name] * standing for name in _SPACING}
