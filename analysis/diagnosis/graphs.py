"""The series that a page draws for one flow. Their size is bounded, however many packets it has."""

from typing import Any

import numpy as np

from ...collectors.records import AT_LEAST, DATA, FROM_SENDER, RETRANSMITTED, Array, Record

MOST_POINTS = 8000
_MOST_RATES = 500


def _series(times: Array, values: Array, digits: int = 0) -> dict[str, list[float]]:
    """Every point of a short series. Of a long one, the lowest and highest in each sliver of time."""
    if len(times) > MOST_POINTS:
        slivers = np.linspace(times[0], times[-1], MOST_POINTS // 2, endpoint=False)
        firsts = np.unique(np.searchsorted(times, slivers))
        times = times[firsts].repeat(2)
        values = np.column_stack([edge.reduceat(values, firsts) for edge in (np.minimum, np.maximum)]).ravel()
    rounded = values.astype(float).round(digits) if digits else values.astype(np.int64)
    return {"t": times.round(5).tolist(), "v": rounded.tolist()}


def _throughput(times: Array, delivered: Array, rtt: float) -> dict[str, list[float]]:
    """Over a few round trips, since within one of them the rate says only where the burst was."""
    if len(times) < 2 or (seconds := times[-1] - times[0]) <= 0:
        return _series(times[:0], delivered[:0])
    steps = int(np.clip(seconds / max(2 * rtt, 0.1), 1, _MOST_RATES))
    edges = np.linspace(times[0], times[-1], steps + 1)
    totals = delivered[np.searchsorted(times, edges, side="right") - 1]
    return _series(edges.repeat(2)[1:-1], (8 * np.diff(totals) / np.diff(edges)).repeat(2))


def graphs_of(packets: Array, record: Record, end: float) -> dict[str, Any]:
    """`packets` may be a sample of the flow's. Those after `end`, its last data, are left out."""
    packets = packets[packets["time"] <= end + 1e-6]
    flags = packets["flags"]
    data, acks = packets[flags & DATA != 0], packets[flags & FROM_SENDER == 0]
    again = data["flags"] & RETRANSMITTED != 0
    sent, resent, timed = data[~again], data[again], acks[acks["rtt"] > 0]
    under_way = packets if len(acks) else packets[:0]
    windows = acks[(acks["window"] >= 0) & (record["scale_source"] != AT_LEAST)]
    progress = packets["ack"] + packets["sacked"] if len(acks) else packets["seq"]
    rtt = float(np.nan_to_num(record["min_rtt"]))
    return {
        "sent": _series(sent["time"], sent["seq"] + sent["length"]),
        "resent": _series(resent["time"], resent["seq"] + resent["length"]),
        "acknowledged": _series(acks["time"], np.maximum(acks["ack"], 0)),
        "throughput": _throughput(packets["time"], np.maximum.accumulate(progress.clip(0)), rtt),
        "rtt": _series(timed["time"], timed["rtt"], digits=6),
        "flight": _series(under_way["time"], under_way["outstanding"] - under_way["sacked"]),
        "window": _series(windows["time"], windows["window"]),
    }
