"""Alone in a full queue, more flight brings more delay and no more rate. With room, the reverse."""

import numpy as np

from ...records import Array
from ..terms import Columns, Paths


def features(sums: Columns, path: Paths, flows: Array) -> Columns:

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
