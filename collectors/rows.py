"""Flows and periods in the form in which users get them. Each function works on whole arrays."""

import socket
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice, repeat
from typing import Any

import numpy as np

from ..core import SCORES
from .records import (
    AT_LEAST,
    CAPTURE_POINTS,
    KINDS,
    NEW_BYTES,
    RTT_SAMPLES,
    RTT_SUM,
    SECONDS,
    UNPLACED,
    Array,
)
from .scores import five_scores, why_missing


@lru_cache(maxsize=1 << 16)
def _host(high: int, low: int) -> str:
    if not high and low >> 32 == 0xFFFF:
        return socket.inet_ntoa(low.to_bytes(8)[4:])
    return f"[{socket.inet_ntop(socket.AF_INET6, high.to_bytes(8) + low.to_bytes(8))}]"


def endpoints(flows: Array, end: str) -> list[str]:
    """Each flow's `sender` or `receiver`, as `192.0.2.1:80` or `[2001:db8::1]:443`."""
    parts = zip(*flows[end].T.tolist(), flows[f"{end}_port"].tolist(), strict=True)
    return [f"{_host(high, low)}:{port}" for high, low, port in parts]


def _owners(flows: Array) -> Array:
    return np.repeat(np.arange(len(flows)), flows["periods_stop"] - flows["periods_begin"])


def period_scores(flows: Array, periods: Array) -> Array:
    """`periods` must be those of `flows`, all and in order; so too below."""
    return five_scores(periods["sums"], flows.take(_owners(flows)))


@cache
def _reasons(situation: int) -> dict[str, str]:
    bits = [bool(situation >> place & 1) for place in range(len(SCORES) + 4)]
    return {
        name: why_missing(name, *bits[len(SCORES) :]) for name, bit in zip(SCORES, bits, strict=False) if bit
    }


def _situations(flows: Array, periods: Array, scores: Array) -> Array:
    """For each period, a number that says which scores are missing and why. Few of them occur."""
    facts = np.column_stack(
        (flows["ack_packets"] > 0, flows["capture_point"] != UNPLACED, flows["rtt_known"])
    )
    bits = np.column_stack((np.isnan(scores), facts[_owners(flows)], periods["sums"][:, SECONDS] > 1e-9))
    situations: Array = bits @ (1 << np.arange(bits.shape[1]))
    return situations


def _known(values: Array, known: Array) -> Array:
    return np.where(known, values, np.nan)


def flow_columns(flows: Array) -> dict[str, Any]:
    counts = ("data_packets", "retransmitted_packets", "retransmitted_bytes", "reordered_packets")
    acknowledged = flows["ack_packets"] > 0
    return {
        "sender": endpoints(flows, "sender"),
        "receiver": endpoints(flows, "receiver"),
        "payload_bytes": flows["payload_bytes"],
        "first_packet": (flows["origin_ns"] / 1e9).round(6),
        "capture_point": [CAPTURE_POINTS[point] for point in flows["capture_point"].tolist()],
        "mss": np.where(flows["mss_known"], flows["mss"], -1),
        "window_scale": np.where(
            acknowledged & (flows["scale_source"] != AT_LEAST), flows["window_scale"], -1
        ),
        "min_rtt": flows["min_rtt"].round(6),
        "capacity": flows["capacity"].round(),
        **{name: flows[name] for name in (*counts, "duplicate_packets")},
        "missed_bytes": np.where(acknowledged, flows["missed_bytes"], -1),
    }


def _period_columns(flows: Array, periods: Array, scores: Array) -> dict[str, Any]:
    sums = periods["sums"].T
    timed = flows["rtt_known"][_owners(flows)] & (sums[RTT_SAMPLES] > 0)
    return {
        "kind": [KINDS[kind] for kind in periods["kind"].tolist()],
        "start": periods["start"].round(6),
        "end": periods["end"].round(6),
        "bytes": sums[NEW_BYTES].astype(np.int64),
        "throughput": (8 * sums[NEW_BYTES] / _known(sums[SECONDS], sums[SECONDS] > 1e-9)).round(),
        "mean_rtt": (sums[RTT_SUM] / _known(sums[RTT_SAMPLES], timed)).round(6),
        **dict(zip(SCORES, scores.T.round(6) + 0.0, strict=True)),
    }


def period_columns(flows: Array, periods: Array) -> dict[str, Any]:
    """The columns of a table with a row for each period."""
    owners, scores = _owners(flows), period_scores(flows, periods)
    situations = _situations(flows, periods, scores).tolist()
    reasons = {
        situation: "; ".join(dict.fromkeys(_reasons(situation).values())) for situation in set(situations)
    }
    of_flows = flow_columns(flows)
    return {
        **{end: np.array(of_flows[end], object)[owners].tolist() for end in ("sender", "receiver")},
        "payload_bytes": flows["payload_bytes"][owners],
        **_period_columns(flows, periods, scores),
        **{name: of_flows[name][owners] for name in ("min_rtt", "capacity")},
        "reasons": [reasons[situation] for situation in situations],
    }


def as_rows(columns: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Columns as rows of Python's own values, with None for NaN and for the integer -1."""
    lists = [
        np.where(np.isnan(values) if values.dtype.kind == "f" else values < 0, None, values).tolist()  # type: ignore[call-overload]
        if isinstance(values, np.ndarray)
        else values
        for values in columns.values()
    ]
    return map(dict, map(zip, repeat(tuple(columns)), zip(*lists, strict=True)))


def flow_objects(name: str, flows: Array, periods: Array) -> Iterator[dict[str, Any]]:
    """One object for each flow, with its periods inside."""
    scores = period_scores(flows, periods)
    columns = _period_columns(flows, periods, scores)
    # Each object is made only when it is asked for, which spares the garbage collector.
    columns["scores"] = as_rows({score: columns.pop(score) for score in SCORES})
    columns["reasons"] = map(dict, map(_reasons, _situations(flows, periods, scores).tolist()))
    rows = as_rows(columns)
    nested = map(list, map(islice, repeat(rows), (flows["periods_stop"] - flows["periods_begin"]).tolist()))
    return as_rows({"file": [name] * len(flows), **flow_columns(flows), "periods": nested})
