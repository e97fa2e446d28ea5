"""The last seconds of each open flow of a live capture, in bounded memory."""

import numpy as np

from ...collectors.features import Measured, Tallier
from ...collectors.features.tallies import TALLY
from ...collectors.flows.storage import join
from ...collectors.records import FLOW, PACKET, PERIOD, SLICE, Array
from ...collectors.results import Capture
from ...collectors.scanning import Batch
from .signals import beat_seconds

KEPT_BEATS = 10
MOST_SLICES = 200_000
"""Of all flows together, at about 500 bytes each. Beyond this, the oldest go first."""


class Recent:
    def __init__(self) -> None:
        self._tallier = Tallier()
        self._flows, self._slices = [np.zeros(0, FLOW)], [np.zeros(0, SLICE)]
        self._tallies = [np.zeros((0, TALLY.itemsize // 8), np.float32)]
        self._added = 0
        self.now = -np.inf
        """The end of the latest slice, in seconds since the epoch."""

    def add(self, batch: Batch) -> None:
        self._tallies.append(self._tallier(batch))
        self._flows.append(batch.flows)
        self._slices.append(batch.slices)
        self._added += len(batch.slices) + len(batch.flows)
        if len(batch.slices):
            self.now = float(_end_times(batch.flows, batch.slices).max())

    @property
    def crowded(self) -> bool:
        return self._added > MOST_SLICES // 4

    def news(self) -> tuple[Measured, Array]:
        """All that is held, as a capture whose flows are one period each; and the rows that went on."""
        flows, slices = join(self._flows[::-1], FLOW), join(self._slices, SLICE)
        _, latest = np.unique(flows["id"], return_index=True)
        changed = np.flatnonzero(latest < len(flows) - len(self._flows[0]))
        order = np.argsort(slices["flow"], kind="stable")
        flows, slices, tallies = flows.take(latest), slices.take(order), np.concatenate(self._tallies)[order]
        self._flows, self._slices, self._tallies, self._added = [flows], [slices], [tallies], 0

        flows["slices_begin"] = np.searchsorted(slices["flow"], flows["id"])
        flows["slices_stop"] = np.searchsorted(slices["flow"], flows["id"], "right")
        held = flows["slices_stop"] > flows["slices_begin"]
        flows["periods_stop"] = np.cumsum(held)
        flows["periods_begin"] = flows["periods_stop"] - held
        periods = np.zeros(held.sum(), PERIOD)
        periods["end"] = slices["end"][flows["slices_stop"][held] - 1]
        return Measured(Capture("", flows, periods, slices, np.zeros(0, PACKET), []), tallies), changed

    def forget(self) -> None:
        """Drop the flows that have ended and the slices that are old. Call it after `news`."""
        flows, slices = self._flows[0], self._slices[0]
        owners = np.repeat(np.arange(len(flows)), flows["slices_stop"] - flows["slices_begin"])
        ages = self.now - _end_times(flows, slices)
        kept = np.flatnonzero(~flows["last"][owners] & (ages < KEPT_BEATS * beat_seconds(flows)[owners]))
        if len(kept) > MOST_SLICES:
            kept = np.sort(kept[np.argsort(ages[kept])[:MOST_SLICES]])
        self._flows, self._slices = [flows.take(np.unique(owners[kept]))], [slices.take(kept)]
        self._tallies = [self._tallies[0][kept]]


def _end_times(flows: Array, slices: Array) -> Array:
    origins = np.repeat(flows["origin_ns"] / 1e9, flows["slices_stop"] - flows["slices_begin"])
    return np.asarray(origins + slices["end"])
