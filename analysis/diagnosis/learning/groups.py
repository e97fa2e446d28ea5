"""Which runs are held out, and the groups of runs that are left out in turn."""

import zlib
from collections.abc import Callable
from typing import Any

from ....labeling.runs import Run

_HELD_OUT = 5  # one run in so many

_LANES: dict[str, Callable[[dict[str, Any]], Any]] = {
    "early drop": lambda lane: lane["discipline"] != "fifo",
    "burst shaper": lambda lane: lane["burst"],
    "jitter": lambda lane: lane["jitter"],
    "reordering": lambda lane: lane["reorder"],
    "batches": lambda lane: lane["batch"],
}


def held_out(run_name: str) -> bool:
    """By the name alone, so that a run stays on its side whatever else is trained on."""
    return zlib.crc32(run_name.encode()) % _HELD_OUT == 0


def groups_of(run: Run) -> set[str]:
    """Its flows' congestion controls, and the kinds of path that its links make."""
    record, first = run.record, run.record["flows"][0]
    groups = {connection["congestion_control"] for connection in record["connections"]}
    groups |= {kind for kind, has in _LANES.items() if any(map(has, record["topology"]["lanes"]))}
    bdp = first["rate"] / 8 * first["rtt"]
    paths = {"deep queue": first["queue"] > 4 * bdp, "RTT over 200 ms": first["rtt"] > 0.2}
    paths |= {"over 40 Mbit/s": first["rate"] > 40e6}
    return groups | {kind for kind, holds in paths.items() if holds}
