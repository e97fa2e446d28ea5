"""What the packets around a loss say about its cause. They come from one capture, taken at any point."""

import numpy as np

from ...collectors.qos.loss_rules import gaps_at_losses
from ...collectors.records import AT_RECEIVER, Array, Record

_SHORTEST_ROUND = 0.002
_NOISE = 0.0005
"""Added to queueing delays before they are divided, so that two empty queues compare as alike."""
_CODEL_TARGET = 0.005


def loss_features(segments: Array, flow: Record) -> dict[str, Array]:
    """One value of each feature for each lost segment. NaN stands for what the capture does not show."""
    lost = np.flatnonzero(segments["lost"])
    delay = segments["arrived"] - segments["sent"]
    if not (one_way := np.isfinite(delay).any()):
        delay = segments["rtt"]
    base_rtt = float(np.fmax(flow["min_rtt"], _SHORTEST_ROUND))
    queueing = delay - np.fmin.reduce(delay, initial=np.inf) + _NOISE
    with np.errstate(divide="ignore", invalid="ignore"):
        rounds = _Rounds(segments, queueing, base_rtt)
        features = (
            _queue_features(segments, queueing, lost, rounds, base_rtt)
            | _spacing_features(segments["sent"], segments["sent"] + delay, segments["lost"])
            | _company_features(segments, lost, base_rtt)
            | _rate_features(lost, rounds, flow)
            | _odds_features(segments, queueing, lost, base_rtt, flow)
            | {"one_way": float(one_way), "at_receiver": float(flow["capture_point"] == AT_RECEIVER)}
        )
    columns = {name: np.broadcast_to(values, lost.shape) for name, values in features.items()}
    return {
        f"feature_{name}": np.where(np.isfinite(values), values, np.nan) for name, values in columns.items()
    }


class _Rounds:
    """The flow in stretches of its lowest RTT. Those in which nothing was sent are left out."""

    def __init__(self, segments: Array, queueing: Array, base_rtt: float) -> None:
        tick = np.floor(segments["sent"] / base_rtt)
        opens = np.diff(tick, prepend=-np.inf) > 0
        starts = np.flatnonzero(opens)
        self.of_segment = np.cumsum(opens) - 1
        self.edges = np.append(tick[starts], tick[-1] + 1) * base_rtt
        self.highest = np.fmax.reduceat(queueing, starts)
        self.lowest = np.fmin.reduceat(queueing, starts)
        self.sent = _totals(np.add.reduceat(segments["length"], starts, dtype=np.int64))
        self.delivered = _totals(
            np.add.reduceat(segments["length"] * ~segments["lost"], starts, dtype=np.int64)
        )

    def rate(self, totals: Array, begin: Array, stop: Array) -> Array:
        begin, stop = begin.clip(0, len(totals) - 1), stop.clip(0, len(totals) - 1)
        return np.asarray((totals[stop] - totals[begin]) / (self.edges[stop] - self.edges[begin]))


def _totals(values: Array) -> Array:
    return np.concatenate(([0], np.cumsum(values)))


def _around(values: Array, centres: Array, first: int, last: int, pick: np.ufunc) -> Array:
    """The highest or lowest of `values` from `first` to `last` places after each centre."""
    best = np.full(len(centres), np.nan)
    for step in range(first, last + 1):
        best = pick(best, values.take(centres + step, mode="clip"))
    return best


def _quantile(values: Array, share: float) -> np.float64:
    known = values[np.isfinite(values)]
    return np.float64(np.quantile(known, share) if len(known) else np.nan)


def _moving_mean(values: Array, reach: int) -> Array:
    places = np.arange(len(values))
    begin, stop = (places - reach).clip(0), (places + reach + 1).clip(max=len(values))
    sums, counts = _totals(np.nan_to_num(values)), _totals(np.isfinite(values))
    return np.asarray((sums[stop] - sums[begin]) / (counts[stop] - counts[begin]))


def _queue_features(
    segments: Array, queueing: Array, lost: Array, rounds: _Rounds, base_rtt: float
) -> dict[str, Array | float]:
    """A queue drops when it is full, so its losses all come at about the flow's highest delay."""
    timed = np.flatnonzero(np.isfinite(queueing))
    known = queueing[timed] if len(timed) else np.full(1, np.nan)
    place, this_round = np.searchsorted(timed, lost), rounds.of_segment[lost]
    before, after = known.take(place - 1, mode="clip"), known.take(place, mode="clip")
    near = _around(known, place, -2, 1, np.fmax)
    ceiling, usual_at_loss = _quantile(known, 0.995), _quantile(near, 0.5)
    rank = np.searchsorted(np.sort(known), near) / len(timed)
    # One value for each round with a loss, so that a single long burst does not speak for the whole flow.
    episodes = np.unique(this_round, return_index=True)[1]
    episode = np.searchsorted(episodes, np.arange(len(lost)), side="right") - 1
    features: dict[str, Array | float] = {
        "queue_seconds": near,
        "queue_to_rtt": near / base_rtt,
        "queue_before": before / ceiling,
        "queue_after": after / ceiling,
        "queue_near": near / ceiling,
        "queue_headroom_seconds": ceiling - near,
        "queue_rank": rank,
        "queue_to_other_losses": near / usual_at_loss,
        "queue_to_fullest_losses": near / _quantile(near, 0.9),
        "queue_rank_of_nearby_losses": _moving_mean(rank[episodes], 3)[episode],
        "queue_rank_of_all_losses": _quantile(rank[episodes], 0.5),
        "queue_rank_of_low_losses": _quantile(rank[episodes], 0.15),
        "queue_spread_at_losses": _quantile(near[episodes], 0.2) / _quantile(near[episodes], 0.8),
        "queue_floor": _around(rounds.lowest, this_round, -1, 0, np.fmin) / near,
        "queue_floor_seconds": _around(rounds.lowest, this_round, -1, 0, np.fmin),
        "queue_floor_later": _around(rounds.lowest, this_round, 1, 6, np.fmin) / near,
        "ceiling_seconds": ceiling,
        "ceiling_to_rtt": ceiling / base_rtt,
        "median_queue": _quantile(known, 0.5) / ceiling,
        "median_queue_seconds": _quantile(known, 0.5),
        "queue_to_peak_of_packets": near / _around(known, place, -12, 11, np.fmax),
    }
    for name, (first, last) in {
        "now": (-1, 1),
        "earlier": (-8, -2),
        "later": (2, 8),
        "wide": (-30, 30),
    }.items():
        features[f"queue_to_peak_{name}"] = near / _around(rounds.highest, this_round, first, last, np.fmax)
    return features


def _odds_features(
    segments: Array, queueing: Array, lost: Array, base_rtt: float, flow: Record
) -> dict[str, Array | float]:
    """Noise takes the same share of packets in every state of the path. Where more are lost, it is not noise."""
    sent, is_lost, everyone = segments["sent"], segments["lost"], np.arange(len(segments))
    timed = np.flatnonzero(np.isfinite(queueing))
    known = queueing[timed] if len(timed) else np.full(1, _NOISE)
    times = sent[timed] if len(timed) else sent[:1]
    # A packet's own delay is left out, as that of a lost one must be.
    earlier, later = np.searchsorted(timed, everyone) - 1, np.searchsorted(timed, everyone, side="right")
    before, after = known.take(earlier, mode="clip"), known.take(later, mode="clip")
    to_before, to_after = sent - times.take(earlier, mode="clip"), times.take(later, mode="clip") - sent
    nearest = np.where(to_before < to_after, before, after)
    begin, stop = np.searchsorted(times, sent - base_rtt), np.searchsorted(times, sent + base_rtt / 2)
    sums = _totals(known)
    delivered = _totals(segments["length"] * ~is_lost)
    states = {
        "queue": np.maximum(before, after),
        "nearest_queue": nearest,
        "mean_queue": np.where(stop > begin, (sums[stop] - sums[begin]) / (stop - begin), nearest),
        "haste": -np.diff(sent, prepend=-np.inf),
        "rate": delivered[:-1] - delivered[np.searchsorted(sent, sent - 4 * base_rtt)],
    }
    # How far the flow is ahead of a steady rate, which is what a policer's bucket measures.
    first, last = lost[[0, -1]]
    steady = (delivered[last] - delivered[first]) / max(sent[last] - sent[first], base_rtt)
    states["lead"] = delivered[:-1] - steady * sent
    features: dict[str, Array | float] = {}
    calm_rates = []
    for name, state in states.items():
        order = np.argsort(state, kind="stable")
        place, totals = np.argsort(order)[lost], _totals(is_lost[order])
        low_rate = (totals[len(order) // 2] + 0.5) / (len(order) // 2)
        features[f"loss_rate_at_low_{name}"] = low_rate
        calm_rates.append(low_rate)
        features[f"loss_rate_below_{name}"] = (totals[place] + 0.5) / (place + 10)
        features[f"loss_rate_above_{name}"] = (len(lost) - totals[place + 1] + 0.1) / (len(order) - place + 9)
        features[f"place_by_{name}"] = place / len(order)
        for label, reach in (("close", 10 + len(order) // 200), ("wide", 30 + len(order) // 20)):
            begin, stop = (place - reach).clip(0), (place + reach + 1).clip(max=len(order))
            rate = (totals[stop] - totals[begin] - 0.5) / (stop - begin)
            features[f"loss_rate_at_{label}_{name}"] = rate
            features[f"surplus_at_{label}_{name}"] = rate / low_rate
    noise, totals = np.min(calm_rates), _totals(is_lost)
    features["calm_loss_rate"], features["surplus_of_flow"] = noise, len(lost) / len(segments) / noise
    for rounds in (0.25, 1, 4, 16):
        begin, stop = (np.searchsorted(sent, sent[lost] + side * rounds * base_rtt) for side in (-1, 1))
        surplus = (totals[stop] - totals[begin] - 1 + 0.5) / (noise * (stop - begin) + 0.5)
        features[f"surplus_within_{rounds}_rounds"] = surplus
    calm = is_lost & (states["queue"] < _quantile(states["queue"], 0.5))
    features["calm_losses_in_bursts"] = np.sum(calm[1:] & calm[:-1]) / (calm.sum() + 2)
    service = 8 * flow["mss"] / flow["capacity"]
    # A packet that was lost beyond the narrow link has taken its turn there.
    turns = (after - before + to_before + to_after)[lost] / service
    span = (np.append(timed, len(sent))[later] - np.append(timed, -1)[earlier])[lost]
    features["spare_turns"], features["turns_a_packet"] = turns - span, turns / span
    features["unanswered_in_a_row"] = span - 1
    features["spare_turns_of_others"] = _moving_mean(np.tanh(turns - span), 5)
    features["sending_turns"] = (to_before + to_after)[lost] / service
    top, brim = _quantile(known, 0.998), _quantile(after[lost], 0.8)
    for reach in (3, 12, 50):
        local_top = _around(known, later[lost], -reach, reach, np.fmax)
        features[f"packets_below_top_of_{reach}"] = (local_top - states["queue"][lost]) / service
    features["packets_between_top_and_brim"] = (top - brim) / service
    features["crowd_at_top"] = np.mean(known > top - service)
    features["losses_at_top"] = np.mean(states["queue"][lost] > top - 1.5 * service)
    for name, level in (("before", before), ("after", after), ("nearest", nearest)):
        features[f"packets_below_top_{name}"] = (top - level[lost]) / service
        features[f"packets_below_brim_{name}"] = (brim - level[lost]) / service
    # A queue drains no faster than time passes, which bounds what the lost packet can have met.
    features["least_possible_queue"] = (before - to_before)[lost] / top
    features["most_possible_queue"] = (after + to_after)[lost] / top
    features["packets_to_nearest"] = np.minimum(to_before, to_after)[lost] / service
    features["packets_in_queue"] = nearest[lost] / service
    features["queue_step"] = (after - before)[lost] / service
    features["queue_step_of_others"] = _moving_mean((after - before)[lost] / service, 10)
    empty = times[known < _CODEL_TARGET]
    features["seconds_of_queue"] = sent[lost] - np.append(sent[0], empty)[np.searchsorted(empty, sent[lost])]
    pauses = np.diff(sent[lost], prepend=np.nan, append=np.nan)
    features["seconds_since_loss"], features["seconds_until_loss"] = pauses[:-1], pauses[1:]
    features["mean_pause_between_losses"] = _moving_mean(np.log(pauses + 1e-4), 5)[:-1]
    return features


def _spacing_features(sent: Array, arrived: Array, is_lost: Array) -> dict[str, Array | float]:
    """The gap that the rules look at, and how the sender spaced the same packets."""
    timed, lost = np.flatnonzero(np.isfinite(arrived)), np.flatnonzero(is_lost)
    whole = np.diff(_totals(is_lost)[timed]) == 0
    spacings = (np.diff(arrived[timed]) / np.diff(timed))[whole]
    quick, usual = _quantile(spacings, 0.1), _quantile(spacings, 0.5)
    gap, missing = gaps_at_losses(arrived, is_lost)
    sending_gap, _ = gaps_at_losses(np.where(np.isfinite(arrived), sent, np.nan), is_lost)
    return {
        "gap_to_quick": gap / (missing + 1) / quick,
        "gap_to_usual": gap / (missing + 1) / usual,
        "gap_surplus": gap / usual - (missing + 1),
        "gap_growth": (gap - sending_gap) / usual,
        "spacing_spread": _quantile(spacings, 0.9) / usual,
        "spacing_skew": quick / usual,
        "sent_after": (sent[lost] - sent.take(lost - 1, mode="clip")) / usual,
        "sent_before": (sent.take(lost + 1, mode="clip") - sent[lost]) / usual,
        "usual_spacing_seconds": usual,
    }


def _company_features(segments: Array, lost: Array, base_rtt: float) -> dict[str, Array | float]:
    """Random losses fall evenly over the packets; congestion strikes in episodes, often at regular times."""
    sent, totals = segments["sent"], _totals(segments["lost"])
    loss_rate = len(lost) / len(segments)
    distances = np.diff(lost).astype(np.float64)
    long_distances = distances[np.diff(sent[lost]) > base_rtt]
    features: dict[str, Array | float] = {
        "loss_rate": loss_rate,
        "losses": len(lost),
        "was_resent": segments["resent"][lost],
        "since_last_loss": np.append(np.nan, distances)[: len(lost)],
        "until_next_loss": np.append(distances, np.nan)[: len(lost)],
        "unevenness": _quantile(distances, 0.5) * loss_rate,
        "regularity": _quantile(long_distances, 0.25) / _quantile(long_distances, 0.75),
        "adjacent_share": np.sum(distances == 1) / np.float64(len(distances)),
        "rounds_since_start": (sent[lost] - sent[0]) / base_rtt,
        "rounds_since_first_loss": (sent[lost] - sent[lost[:1]]) / base_rtt,
    }
    for reach in (2, 10, 100):
        nearby = totals.take(lost + reach + 1, mode="clip") - totals.take(lost - reach, mode="clip")
        features[f"losses_within_{reach}_packets"] = nearby
    for reach in (1, 8):
        begin, stop = (np.searchsorted(sent, sent[lost] + side * reach * base_rtt) for side in (-1, 1))
        features[f"loss_rate_within_{reach}_rounds"] = (totals[stop] - totals[begin] - 1) / (stop - begin)
        features[f"packets_within_{reach}_rounds"] = stop - begin
    return features


def _rate_features(lost: Array, rounds: _Rounds, flow: Record) -> dict[str, Array | float]:
    """A link or a policer drops when the flow is at its fastest; noise takes no notice of the rate."""
    now, every = rounds.of_segment[lost], np.arange(len(rounds.highest))
    rates = rounds.rate(rounds.delivered, every - 2, every + 1)
    top, mean = _quantile(rates, 0.9), rounds.delivered[-1] / (rounds.edges[-1] - rounds.edges[0])
    sending = rounds.rate(rounds.sent, now - 1, now + 1)
    return {
        "rate_to_top": sending / top,
        "rate_to_mean": sending / mean,
        "rate_to_capacity": 8 * sending / flow["capacity"],
        "rate_to_earlier": sending / rounds.rate(rounds.sent, now - 6, now - 1),
        "rate_later": rounds.rate(rounds.sent, now + 2, now + 8) / sending,
        "mean_to_top": mean / top,
        "mean_to_capacity": 8 * mean / flow["capacity"],
        "rate_spread_at_losses": _quantile(rates[np.unique(now)], 0.2)
        / _quantile(rates[np.unique(now)], 0.8),
    }
