"""What a lane does to a packet: loss, policing, early drop, transmission and delay. No input or output."""

import math
from typing import Any

import numpy as np

from ...core.compiled import helper
from ...core.native import load_u32
from ..link import TRACE_FRAME

_CODEL_TARGET, _CODEL_INTERVAL = 0.005, 0.1  # RFC 8289
_RED_WEIGHT, _RED_LOW, _RED_HIGH, _RED_CEILING = 0.02, 0.15, 0.5, 0.1
_PEAK_RATE = 1e9 / 8  # at which a shaper's burst leaves


@helper
def draw(lane: Any) -> float:
    """Uniform in [0, 1), by SplitMix64. Each lane has its own stream, so that a run's seed decides it."""
    state = np.uint64(lane["random"]) + np.uint64(0x9E3779B97F4A7C15)
    lane["random"] = np.int64(state)
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float((state ^ state >> np.uint64(31)) >> np.uint64(11)) / 2.0**53


@helper
def is_lost(lane: Any) -> bool:
    """Independent loss, or Gilbert's two states with the same mean rate."""
    loss, burst = lane["loss"], lane["loss_burst"]
    if loss <= 0:
        return False
    if burst <= 1 or loss >= 1:
        return bool(draw(lane) < loss)
    lane["losing"] = draw(lane) < (1 - 1 / burst if lane["losing"] else loss / (burst * (1 - loss)))
    return bool(lane["losing"])


@helper
def is_policed(lane: Any, length: int, now: float) -> bool:
    if lane["policer_rate"] <= 0:
        lane["tokens"], lane["tokens_at"] = math.inf, now
        return False
    earned = max(now - lane["tokens_at"], 0.0) * lane["policer_rate"]
    lane["tokens"], lane["tokens_at"] = min(lane["tokens"] + earned, lane["policer_burst"]), now
    if lane["tokens"] < length:
        return True
    lane["tokens"] -= length
    return False


@helper
def red_signals(lane: Any, now: float) -> bool:
    """Gentle RED on the mean queue length, asked when a packet arrives."""
    idle_packets = max(now - lane["free_at"], 0.0) * lane["rate"] / lane["frame"]
    average = lane["red_average"] * (1 - _RED_WEIGHT) ** (1 + idle_packets) + _RED_WEIGHT * lane["backlog"]
    lane["red_average"] = average
    filled = average / lane["queue"]
    if filled <= _RED_LOW or lane["backlog"] < 2 * lane["frame"]:
        return False
    if filled <= _RED_HIGH:
        return draw(lane) < float(_RED_CEILING * (filled - _RED_LOW) / (_RED_HIGH - _RED_LOW))
    return draw(lane) < float(_RED_CEILING + (1 - _RED_CEILING) * (filled - _RED_HIGH) / (1 - _RED_HIGH))


@helper
def codel_signals(lane: Any, waited: float, now: float) -> bool:
    """CoDel, asked when a packet leaves the queue."""
    if waited < _CODEL_TARGET or lane["backlog"] <= lane["frame"]:
        lane["codel_above_until"], lane["codel_dropping"] = 0.0, False
        return False
    if lane["codel_above_until"] == 0:
        lane["codel_above_until"] = now + _CODEL_INTERVAL
    if now < (lane["codel_next"] if lane["codel_dropping"] else lane["codel_above_until"]):
        return False
    if lane["codel_dropping"]:
        lane["codel_count"] += 1
    else:
        recent = now - lane["codel_next"] < 16 * _CODEL_INTERVAL
        lane["codel_count"] = max(lane["codel_count"] - lane["codel_last_count"], 1) if recent else 1
        lane["codel_dropping"], lane["codel_last_count"], lane["codel_next"] = True, lane["codel_count"], now
    lane["codel_next"] += _CODEL_INTERVAL / math.sqrt(lane["codel_count"])
    return True


@helper
def _opportunity(lane: Any) -> float:
    laps, index = divmod(lane["trace_cursor"], lane["trace_length"])
    period = load_u32(lane["trace"] + 4 * (lane["trace_length"] - 1))
    return float(lane["opened_at"] + (laps * period + load_u32(lane["trace"] + 4 * index)) / 1000)


@helper
def transmit(lane: Any, length: int, start: float) -> float:
    """When a frame whose turn comes at `start` has left."""
    if lane["trace_length"]:
        while _opportunity(lane) < start:
            lane["trace_cursor"] += 1
            lane["trace_left"] = TRACE_FRAME
        lane["trace_left"] -= length
        while lane["trace_left"] < 0:
            lane["trace_cursor"] += 1
            lane["trace_left"] += TRACE_FRAME
        lane["busy"] += _opportunity(lane) - start
        return _opportunity(lane)
    rate = lane["rate"]
    if rate <= 0:
        return start
    lane["busy"] += length / rate
    lane["shaper_clock"] = max(lane["shaper_clock"], start - lane["burst"] / rate) + length / rate
    return float(max(lane["shaper_clock"], start + length / max(_PEAK_RATE, rate)))


@helper
def arrival(lane: Any, left: float) -> float:
    """When a frame that left at this time reaches the far end."""
    due = left + lane["delay"]
    if lane["jitter"] > 0:
        due = max(left, due + lane["jitter"] * (2 * draw(lane) - 1))
    if lane["batch"] > 0:
        due = math.ceil(due / lane["batch"]) * lane["batch"]
    due = lane["last_due"] = max(due, lane["last_due"])
    if lane["reorder"] > 0 and draw(lane) < lane["reorder"]:
        due += lane["reorder_delay"]
    return float(due)
