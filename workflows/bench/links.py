"""The link emulator's delay, rate and queue, as the kernel's own TCP measures them."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._measuring import Measurement

if TYPE_CHECKING:
    from ...labeling import Run

_HANDSHAKE_BITS = 2 * 74 * 8  # its round trip is the least that the kernel sees
_SETTLED_SECONDS = 2.0


def _scenario(
    name: str, flow: dict[str, Any], queue: str, rates: list[int], rtts: list[int]
) -> dict[str, Any]:
    return {
        "name": name,
        "topology": {"shaping": "emulator", "bottleneck": {"queue": queue}},
        "flows": [{"name": "download", "duration": "6 s", "congestion_control": "reno"} | flow],
        "vary": {
            "topology.bottleneck.rate": [f"{rate} Mbit/s" for rate in rates],
            "topology.bottleneck.rtt": [f"{rtt} ms" for rtt in rtts],
        },
    }


def _rtt_error(run: "Run") -> float:
    flow = run.record["flows"][0]
    return float(run.tcp_info["min_rtt"].min() - flow["rtt"] - _HANDSHAKE_BITS / flow["rate"])


def _goodput_error(run: "Run") -> float:
    samples = run.tcp_info.drop_duplicates("bytes_acked")
    settled = samples[samples["time"] > samples["time"].max() - _SETTLED_SECONDS]
    first, last = settled.iloc[0], settled.iloc[-1]
    goodput = 8 * (last["bytes_acked"] - first["bytes_acked"]) / (last["time"] - first["time"])
    return float(goodput / (run.record["flows"][0]["rate"] * 1448 / 1514) - 1)


def _loaded_rtt_error(run: "Run") -> float:
    """The top of Reno's sawtooth against base + queue / rate, in the transmission times of a packet."""
    flow, samples = run.record["flows"][0], run.tcp_info
    peak = samples[samples["time"] > samples["time"].max() - _SETTLED_SECONDS]["rtt"].max()
    return float(((peak - flow["rtt"]) * flow["rate"] / 8 - flow["queue"]) / flow["frame"])


def run(folder: Path, scale: float) -> Iterator[Measurement]:
    from ...labeling import open_runs
    from ...scenarios import run as record

    # This window fills the link without a loss.
    steady = _scenario("steady", {"receive_window": "2 bdp"}, "8 MB", [1, 10, 100], [5, 40, 200])
    loaded = _scenario("loaded", {}, "40 ms", [10], [5, 20])
    record([steady, loaded], folder)
    runs = list(open_runs(folder))
    for case, error, name, factor, unit, limit in (
        ("base RTT, 1-100 Mbit/s and 5-200 ms", _rtt_error, "steady", 1000, "ms", 1),
        ("goodput, 1-100 Mbit/s and 5-200 ms", _goodput_error, "steady", 100, "%", 3),
        ("highest RTT under load", _loaded_rtt_error, "loaded", 1, "packets", 3),
    ):
        worst = factor * max(abs(error(one)) for one in runs if one.record["scenario"]["name"] == name)
        yield Measurement(f"{case}: worst error", worst, unit, target=f"<= {limit}", met=worst <= limit)
