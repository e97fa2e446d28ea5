"""Reading a capture together with the tallies behind its features."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..captures.degradation import Degradation
from ..captures.reader import Progress, Warn
from ..flows.storage import grow
from ..records import KINDS, NEW_BYTES, Array
from ..results import Capture, read_capture
from ..scanning import Batch, Source
from .stretches import Stretches, join_brief_periods, periods_as_stretches
from .tallies import MEMORY, TALLY
from .timeline import Timeline
from .walk import walk

SLICE_SECONDS = 0.1

# Timelines of about this many slices stay in the processor's cache.
_BLOCK = 8192


class Tallier:
    """Call it with each batch of a scan, in order, for a row of tallies for each of the batch's slices."""

    def __init__(self) -> None:
        self._tallies, self._memories = np.zeros(0, TALLY), np.zeros(0, MEMORY)

    def __call__(self, batch: Batch) -> Array:
        self._tallies, self._memories = records = (
            grow(self._tallies, batch.slots),
            grow(self._memories, batch.slots),
        )
        numbers = (array.view(np.float64).reshape(len(array), -1) for array in records)
        out = np.zeros((len(batch.slices), TALLY.itemsize // 8), np.float32)
        walk(batch.flows, batch.packets, batch.slices, (*records, *numbers), out)
        return out


def spans(begins: Array, stops: Array) -> Array:
    """The indices of several ranges, one after another."""
    counts = stops - begins
    indices: Array = np.arange(counts.sum()) + np.repeat(begins - (np.cumsum(counts) - counts), counts)
    return indices


@dataclass(frozen=True, eq=False)
class Measured:
    """A capture, and a row of `tallies` for each of its slices."""

    capture: Capture
    tallies: Array

    @cached_property
    def _origins(self) -> Array:
        origins: Array = self.capture.flows["origin_ns"]
        return np.asarray((origins - origins.min()) / 1e9)

    @cached_property
    def _traffic(self) -> tuple[Array, Array]:
        """Times, and the bytes that all flows had sent by then. A slice's bytes leave in its first 0.1 s."""
        flows, slices = self.capture.flows, self.capture.slices
        starts = slices["start"] + np.repeat(self._origins, flows["slices_stop"] - flows["slices_begin"])
        times = starts + np.minimum(slices["end"] - slices["start"], SLICE_SECONDS) / 2
        order = np.argsort(times)
        return times[order], np.concatenate(([0], np.cumsum(slices["sums"][order, NEW_BYTES])))

    def timeline(self, rows: Array, alone: bool = False) -> Timeline:
        """Of these rows of the capture's flows, which have periods. `alone` hides all other flows."""
        capture = self.capture
        flows = capture.flows.take(rows)
        counts = flows["slices_stop"] - flows["slices_begin"]
        indices = spans(flows["slices_begin"], flows["slices_stop"])
        slices = capture.slices.take(indices)
        others: Array | float = 0.0
        if len(capture) > 1 and not alone:
            times, sent = self._traffic
            origins = np.repeat(self._origins[rows], counts)
            before, after = (
                sent[np.searchsorted(times, slices[edge] + origins)] for edge in ("start", "end")
            )
            others = after - before - slices["sums"][:, NEW_BYTES]
        ends = capture.periods["end"][flows["periods_stop"] - 1]
        return Timeline(flows, counts, slices, self.tallies.take(indices, axis=0), others, ends)

    def stretches(self, timeline: Timeline, joined: bool = True) -> Stretches:
        """The periods of a timeline's flows; if `joined`, with each run of brief ones as one."""
        flows = timeline.flows
        periods = self.capture.periods.take(spans(flows["periods_begin"], flows["periods_stop"]))
        return (join_brief_periods if joined else periods_as_stretches)(flows, timeline.offsets, periods)

    def blocks(self, rows: Array | None = None) -> Iterator[Array]:
        """Those of `rows` that have periods, in runs whose timelines are of a handy size."""
        flows = self.capture.flows
        rows = np.arange(len(flows)) if rows is None else rows
        rows = rows[flows["periods_stop"][rows] > flows["periods_begin"][rows]]
        totals = np.cumsum(flows["slices_stop"][rows] - flows["slices_begin"][rows]) // _BLOCK
        yield from (block for block in np.split(rows, np.flatnonzero(np.diff(totals)) + 1) if len(block))


def measure(
    source: Source,
    *,
    degrade: Degradation | None = None,
    keep_packets: bool = False,
    observe: Callable[[Batch], object] | None = None,
    warn: Warn | None = None,
    progress: Progress | None = None,
) -> Measured:
    """Read a capture as `read_capture` does, and tally its slices in the same pass."""
    tallier, parts, owners = Tallier(), list[Array](), [np.zeros(0, np.int64)]

    def tally(batch: Batch) -> None:
        parts.append(tallier(batch))
        owners.append(batch.slices["flow"].copy())
        if observe:
            observe(batch)

    capture = read_capture(
        source,
        slice_seconds=SLICE_SECONDS,
        keep_packets=keep_packets,
        degrade=degrade,
        observe=tally,
        warn=warn,
        progress=progress,
    )
    return Measured(capture, _by_flow(parts, np.concatenate(owners)))


def _by_flow(parts: list[Array], owners: Array) -> Array:
    """The batches' tallies in the order of the capture's slices. Each part is let go once it is copied."""
    places, stop = np.empty(len(owners), np.int64), len(owners)
    places[np.argsort(owners, kind="stable")] = np.arange(len(owners))
    tallies = np.empty((len(owners), TALLY.itemsize // 8), np.float32)
    while parts:
        part = parts.pop()
        tallies[places[stop - len(part) : stop]] = part
        stop -= len(part)
    return tallies


def describe_flows(
    source: Source, degrade: Degradation | None = None, alone: bool = False, joined: bool = False
) -> list[dict[str, Any]]:
    """For each flow its `sender`, `receiver`, `origin` and `periods`: the makings of a dataset's rows.

    A period has `start` and `end` in seconds from `origin`, `kind`, the five scores and the features.
    With `alone`, each flow is described as if the others had been filtered out of the capture.
    With `joined`, a run of brief periods counts as one, as it does in a diagnosis.
    """
    measured, described = measure(source, degrade=degrade, warn=lambda _: None), []
    for rows in measured.blocks():
        timeline = measured.timeline(rows, alone)
        starts, stops, kinds = measured.stretches(timeline, joined)
        columns = {
            "start": timeline.starts[starts],
            "end": timeline.ends[stops - 1],
            "kind": np.array(KINDS)[kinds],
        }
        columns |= timeline.columns(starts, stops)
        values = zip(*(column.tolist() for column in columns.values()), strict=True)
        for row, count in zip(rows.tolist(), np.bincount(timeline.flow_of_slice[starts]), strict=True):
            flow = measured.capture[row]
            periods = [dict(zip(columns, next(values), strict=True)) for _ in range(count)]
            described.append(
                {"sender": flow.sender, "receiver": flow.receiver, "origin": flow.origin, "periods": periods}
            )
    return described
