"""Flight, rate and window against the path's own measures."""

import numpy as np

from ...records import Array
from ..terms import Columns, Paths


def features(sums: Columns, path: Paths, flows: Array) -> Columns:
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
