"""Whether a run's links and capture held well enough for its counters to be believed."""

from typing import Any

MAX_LATENESS, MAX_LATENESS_OF_RTT = 0.002, 0.05
MAX_RATE_ERROR = 0.03
MAX_STALLED = 0.02
MAX_CLOCK_STEP = 0.002


def fault(record: dict[str, Any]) -> str | None:
    measured, seconds = record["fidelity"], record["ended"] - record["started"]
    rtt = min(flow["rtt"] for flow in record["flows"])
    checks = {
        "the links were late": (measured["lateness_p99"] or 0) > max(MAX_LATENESS, MAX_LATENESS_OF_RTT * rtt),
        "a link missed its rate": abs((measured["achieved_rate"] or 1) - 1) > MAX_RATE_ERROR,
        "the link emulator lost packets": measured["emulator_drops"] > 0,
        "the capture lost packets": measured["capture_drops"] > 0,
        "the traffic stalled": measured["traffic_stalled"] > MAX_STALLED * seconds,
        "the clock was set": measured["clock_step"] > MAX_CLOCK_STEP,
    }
    return next((problem for problem, found in checks.items() if found), None)
