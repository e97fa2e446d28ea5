"""What the kernel and the queues counted for one connection, as running totals at its sample times."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.drops import DropReason
from .runs import Run

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_RECOVERY = 3  # TCP_CA_Recovery; the states from it on follow a loss
_WINDOW_NEARLY_FULL = 0.8


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole > 0)


class Evidence:
    def __init__(self, run: Run, connection: int) -> None:
        number = run.record["connections"][connection]["flow"]
        flow, counters = run.record["flows"][number], run.counters
        self.kernel: NDArray[Any] = counters["tcp_info"][counters["tcp_info"]["connection"] == connection]
        kernel = self.kernel
        self.time: Floats = kernel["time"]
        self.base_rtt = float(flow["rtt"] + flow["frame"] * 8 / flow["rate"])

        self.recovering = kernel["ca_state"] >= _RECOVERY
        outstanding, nothing_unsent = kernel["unacked"] * kernel["mss"], kernel["notsent"] < kernel["mss"]
        self.starved = nothing_unsent & ~kernel["writer_blocked"] & ~self.recovering
        self._totals = {
            "waiting": self._time_with(~nothing_unsent | self.recovering),
            # The kernel's own sndbuf_limited misses half of all cases; a writer that waits on a dry socket does not.
            "dry": self._time_with(nothing_unsent & kernel["writer_blocked"] & ~self.recovering),
            "nearly_dry": self._time_with((kernel["notsent"] < outstanding / 2) & kernel["writer_blocked"]),
            "rwnd_limited": np.cumsum(np.diff(kernel["rwnd_limited"], prepend=0) * ~self.recovering),
            # Under pacing, the kernel books a full window as plain busy time.
            "window_full": self._time_with(
                (outstanding + kernel["mss"] > _WINDOW_NEARLY_FULL * kernel["rwnd"])
                & ~nothing_unsent
                & ~self.recovering
            ),
        }
        self._lanes = {
            way: [self._lane_totals(run, lane, number) for lane in flow[way]]
            for way in ("forward", "reverse")
        }
        drops = counters["drops"]
        self._drops = drops[(drops["flow"] == number) & (drops["payload"] > 0)]

    def _time_with(self, condition: NDArray[np.bool_]) -> Floats:
        return np.cumsum(np.diff(self.time, prepend=self.time[:1]) * condition)

    def _lane_totals(self, run: Run, lane: int, flow: int) -> list[Floats]:
        queues = run.counters["queues"]
        rows = queues["lane"] == lane
        by_flow = run.counters["served_by_flow"].T
        series = queues["busy"], queues["served"], *by_flow[flow : flow + 1]
        totals = [np.interp(self.time, queues["time"][rows], total[rows]) for total in series]
        if not len(by_flow):  # kernel links do not tell flows apart; what has arrived was served
            described, kernel = run.record["flows"][flow], self.kernel
            segments = _ratio(kernel["bytes_acked"], kernel["mss"]) + kernel["sacked"]
            totals.append(segments * described["frame"] * (lane in described["forward"]))
        return totals

    def share_of_time(self, name: str, first: Indices, last: Indices) -> Floats:
        total = self._totals[name]
        return _ratio(total[last] - total[first], self.time[last] - self.time[first])

    def busiest_link(self, way: str, first: Indices, last: Indices) -> tuple[Floats, Floats]:
        """Its utilisation between these samples, and this flow's share of what it carried."""
        utilisation, share = np.zeros(len(first)), np.ones(len(first))
        for busy, served, own in self._lanes[way]:
            used = _ratio(busy[last] - busy[first], self.time[last] - self.time[first])
            share = np.where(
                used > utilisation, _ratio(own[last] - own[first], served[last] - served[first]), share
            )
            utilisation = np.maximum(used, utilisation)
        return utilisation, share

    def policed(self, since: float, at: Indices) -> NDArray[np.bool_]:
        """Whether a policer took most of the last few packets that this flow has lost `since` then."""
        totals = np.concatenate(([0], np.cumsum(self._drops["reason"] == DropReason.POLICER)))
        lost = np.searchsorted(self._drops["time"], self.time[at])
        earlier = np.clip(lost - 5, np.searchsorted(self._drops["time"], since), None)
        return np.asarray((lost > earlier) & (2 * (totals[lost] - totals[earlier]) > lost - earlier))

    def summary(self, start: float, end: float) -> dict[str, float]:
        """The figures behind a period's label, for the dataset's `truth_` columns."""
        first = np.maximum(np.searchsorted(self.time, [start], side="right") - 1, 0)
        last = np.minimum(np.searchsorted(self.time, [end]), len(self.time) - 1)
        utilisation, share = self.busiest_link("forward", first, last)
        during = self.kernel[first[0] : last[0] + 1]
        return {
            "utilisation": float(utilisation[0]),
            "share": float(share[0]),
            "rwnd_limited": float(self.share_of_time("rwnd_limited", first, last)[0]),
            "sndbuf_dry": float(self.share_of_time("dry", first, last)[0]),
            "starved": float(self.starved[first[0] : last[0] + 1].mean()),
            "retransmits": float(during["retransmits"][-1] - during["retransmits"][0]),
            "mean_rtt": float(during["rtt"].mean()),
        }
