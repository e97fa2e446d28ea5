"""A whole capture's flows, periods and scores, as arrays and as objects that are made on demand."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core import SCORES
from .captures.degradation import Degradation
from .captures.reader import Progress, Warn
from .flows.storage import join
from .records import FLOW, KINDS, PACKET, PERIOD, SLICE, Array, Record
from .rows import endpoints, flow_objects, period_columns, period_scores
from .scanning import Batch, Source, paths_of, scan

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Period:
    kind: str  # bulk, short or app
    start: float
    end: float
    scores: dict[str, float | None]
    reasons: dict[str, str]  # for each score that is None
    first_slice: int
    stop_slice: int


@dataclass(frozen=True, eq=False)
class Capture:
    """The flows that carry data, in the order of their first packets. Their rows point into the arrays."""

    name: str
    flows: Array = field(repr=False)
    periods: Array = field(repr=False)
    slices: Array = field(repr=False)
    packets: Array = field(repr=False)  # empty unless they were to be kept
    warnings: list[str]

    @cached_property
    def scores(self) -> Array:
        """The five scores of each period."""
        return period_scores(self.flows, self.periods)

    def __len__(self) -> int:
        return len(self.flows)

    def __getitem__(self, index: int) -> "Flow":
        return Flow(self, range(len(self))[index])

    def __iter__(self) -> Iterator["Flow"]:
        return (Flow(self, index) for index in range(len(self)))

    def to_frame(self) -> "pd.DataFrame":
        """A row for each period, as `tcplab scores --format csv` prints them."""
        import pandas as pd

        return pd.DataFrame({"file": self.name, **period_columns(self.flows, self.periods)})


class Flow:
    """One direction of a connection that carries data."""

    def __init__(self, capture: Capture, index: int) -> None:
        self._capture, self._row = capture, capture.flows[index : index + 1]
        self.record: Record = self._row[0]
        self.id = int(self.record["id"])
        self.payload_bytes = int(self.record["payload_bytes"])
        self.origin = int(self.record["origin_ns"]) / 1e9  # time 0, in seconds since the epoch

    def __repr__(self) -> str:
        return f"<Flow {self.sender} -> {self.receiver}, {self.payload_bytes:,} bytes>"

    @cached_property
    def sender(self) -> str:
        return endpoints(self._row, "sender")[0]

    @cached_property
    def receiver(self) -> str:
        return endpoints(self._row, "receiver")[0]

    @property
    def packets(self) -> Array:
        return self._capture.packets[self.record["packets_begin"] : self.record["packets_stop"]]

    @property
    def slices(self) -> Array:
        return self._capture.slices[self.record["slices_begin"] : self.record["slices_stop"]]

    @property
    def _periods(self) -> Array:
        return self._capture.periods[self.record["periods_begin"] : self.record["periods_stop"]]

    @cached_property
    def periods(self) -> list[Period]:
        scores = self._capture.scores[self.record["periods_begin"] : self.record["periods_stop"]].tolist()
        return [
            Period(
                KINDS[row["kind"]],
                float(row["start"]),
                float(row["end"]),
                {
                    name: None if math.isnan(value) else value
                    for name, value in zip(SCORES, values, strict=True)
                },
                printed["reasons"],
                int(row["first_slice"]),
                int(row["stop_slice"]),
            )
            for row, values, printed in zip(self._periods, scores, self.to_dict()["periods"], strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        """The object that `tcplab scores --format jsonl` prints."""
        return next(flow_objects(self._capture.name, self._row, self._periods))


def read_capture(
    source: Source,
    *,
    slice_seconds: float = math.inf,
    keep_packets: bool = False,
    degrade: Degradation | None = None,
    observe: Callable[[Batch], object] | None = None,
    warn: Warn | None = None,
    progress: Progress | None = None,
) -> Capture:
    """Read a capture: a file, `-` for standard input, or a list of rotated files.

    `observe` sees each batch of the pass. Warnings are kept in the result, and go to `warn` too.
    """
    notes: list[str] = []
    ended, periods, slices, packets, owners, sizes = (list[Array]() for _ in range(6))
    for batch in scan(
        source, slice_seconds=slice_seconds, degrade=degrade, warn=notes.append, progress=progress
    ):
        if observe:
            observe(batch)
        ended.append(batch.flows.compress(batch.flows["last"]))
        periods.append(batch.periods)
        slices.append(batch.slices)
        if keep_packets:
            packets.append(batch.packets)
            owners.append(batch.flows["id"].copy())
            sizes.append(batch.flows["packets_stop"] - batch.flows["packets_begin"])
    for note in notes if warn else ():
        warn(note)  # type: ignore[misc]
    flows = join(ended, FLOW)
    flows = flows.take(np.argsort(flows["id"]))
    all_periods, all_slices = join(periods, PERIOD), join(slices, SLICE)
    packet_owners = (
        np.repeat(np.concatenate(owners), np.concatenate(sizes)) if owners else np.zeros(0, np.int64)
    )
    return Capture(
        paths_of(source)[0],
        flows,
        _by_flow(flows, "periods", all_periods, all_periods["flow"]),
        _by_flow(flows, "slices", all_slices, all_slices["flow"]),
        _by_flow(flows, "packets", join(packets, PACKET), packet_owners),
        notes,
    )


def _by_flow(flows: Array, name: str, records: Array, owners: Array) -> Array:
    """Put each flow's `records` together, and point its row at them."""
    if (owners[1:] < owners[:-1]).any():
        order = np.argsort(owners, kind="stable")
        records, owners = records.take(order), owners[order]
    flows[f"{name}_begin"] = np.searchsorted(owners, flows["id"])
    flows[f"{name}_stop"] = np.searchsorted(owners, flows["id"], side="right")
    return records
