"""The one streaming pass over a capture, on two threads: one reads and sorts, and the caller's analyses."""

import math
import os
import queue
import threading
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..core import InputError, words
from . import capacity
from .captures.degradation import Degradation
from .captures.reader import Progress, Reader, Warn
from .captures.segments import SEGMENT
from .flows.calibration import calibrate
from .flows.cleaning import SIDE, SIGHTINGS, clean
from .flows.connections import MEMORY_LIMIT, Chunks, Connections
from .flows.scoreboard import SEND
from .flows.storage import Carried, Shelf, grow, join
from .flows.view import VIEW, replay
from .periods import PIECE, merge
from .records import AT_LEAST, FLOW, PACKET, PERIOD, SLICE, Array
from .slices import METER, measure

Source = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Item = TypeVar("Item")

_LIVE_SECONDS = 0.25


class Batch(NamedTuple):
    """Chunks of some flows. Each row of `flows` says which rows of the other arrays are its own."""

    flows: Array
    packets: Array
    slices: Array  # those that ended in this chunk
    periods: Array  # all of a flow's, with its last chunk
    slots: int  # every `slot` so far is below this


def paths_of(source: Source) -> list[str]:
    paths = [os.fspath(path) for path in ([source] if isinstance(source, str | os.PathLike) else source)]
    if not paths:
        raise InputError("no capture was given")
    return paths


def scan(
    source: Source,
    *,
    slice_seconds: float = math.inf,
    degrade: Degradation | None = None,
    live: bool = False,
    warn: Warn | None = None,
    progress: Progress | None = None,
) -> Iterator[Batch]:
    """Read a capture (a file, `-` for standard input, or a rotated set of files) in bounded memory.

    With `live`, what has come is handed over four times a second, and periods are left out, since they
    would pile up until their flow ends. Warnings go to `warn`, or to Python's own.
    """
    paths, notes = paths_of(source), list[str]()
    blocks: Iterable[tuple[Array, Array]] = Reader(paths, notes.append, progress)
    if degrade:
        blocks = degrade.apply(blocks)
    connections, analysis = Connections(), _Analysis(float(slice_seconds), live)
    for chunks in _sort_live(blocks, connections) if live else _ahead(_sort(blocks, connections)):
        if batch := analysis.of(*chunks):
            yield batch
    if connections.ended_early:
        notes.append(
            f"{paths[0]}: the open connections outgrew the limit of {words.size(MEMORY_LIMIT)}, so the "
            f"{connections.ended_early:,} idle for longest were ended early; any that went on appear twice"
        )
    for note in notes:
        (warn or warnings.warn)(note)


def _sort(blocks: Iterable[tuple[Array, Array]], connections: Connections) -> Iterator[Chunks]:
    for block in blocks:
        connections.add(*block)
        if connections.has_batch:
            yield from connections.hand_on()
    yield from connections.hand_on(finish=True)


def _sort_live(blocks: Iterable[tuple[Array, Array]], connections: Connections) -> Iterator[Chunks]:
    handed = time.monotonic()
    for block in _ahead(((segments.copy(), keys.copy()) for segments, keys in blocks), _LIVE_SECONDS):
        if block:
            connections.add(*block)
        if connections.has_batch or time.monotonic() - handed >= _LIVE_SECONDS:
            yield from connections.hand_on(hurry=True)
            handed = time.monotonic()
    yield from connections.hand_on(finish=True)


def _ahead(items: Iterator[Item], patience: float | None = None) -> Iterator[Any]:
    """`items`, made on another thread; and None whenever none has come for `patience` seconds."""
    ready: queue.Queue[Any] = queue.Queue(maxsize=2)
    abandoned = threading.Event()

    def make() -> None:
        try:
            for item in items:
                ready.put(item)
                if abandoned.is_set():
                    return
            ready.put(StopIteration())
        except BaseException as error:
            ready.put(error)

    # A daemon, since it may be waiting on a silent pipe when the user interrupts.
    threading.Thread(target=make, daemon=True).start()
    try:
        while True:
            item = None
            with suppress(queue.Empty):
                item = ready.get(timeout=patience)
            if isinstance(item, StopIteration):
                return
            if isinstance(item, BaseException):
                raise item
            yield item
    finally:
        abandoned.set()
        while not ready.empty():
            ready.get()


class _Analysis:
    """Runs chunks through the compiled stages, and keeps the open flows' state in between."""

    def __init__(self, slice_seconds: float, live: bool) -> None:
        self._slice_seconds, self._live = slice_seconds, live
        self._sides, self._flows, self._views, self._meters = map(Carried, (SIDE, FLOW, VIEW, METER))
        self._sends, self._acks = Shelf(SEND, "sends"), Shelf(SEGMENT, "acks")
        self._histograms = np.zeros((0, capacity.KINDS, capacity.BINS), np.uint16)
        self._sightings = [np.zeros(places, np.int64) for places in SIGHTINGS]
        self._pieces: dict[int, list[Array]] = {}

    def of(self, chunks: Array, segments: Array) -> Batch | None:
        slots = (2 * chunks["slot"][:, None] + (0, 1)).ravel()
        last = chunks["last"].repeat(2)
        sides = self._sides.take(slots)
        clean(chunks, segments, sides, *self._sightings)
        self._sides.put(slots, sides, last)
        rows = np.flatnonzero(sides["has_data"])
        if not len(rows):
            return None
        slots, last = slots[rows], last[rows]

        self._views.take(slots)  # makes room for new slots, ahead of the shelves' look at them
        self._sends.reserve(self._views.records, slots, 2 * len(segments))
        most_acks = self._acks.reserve(self._views.records, slots, len(segments) + 1)
        flows, views, meters = (kept.take(slots) for kept in (self._flows, self._views, self._meters))
        calibrate(chunks, segments, sides, rows, flows, views, np.zeros(15, np.int64))
        packets = np.empty(len(segments) + most_acks, PACKET)
        self._rehearse(segments, flows, views, packets)
        count, self._sends.top, self._acks.top = self._replay(segments, flows, views, packets)

        self._histograms = grow(self._histograms, slots.max() + 1)
        # Each packet may end a pause and what came before it.
        slices, pieces = (np.empty(2 * count + len(flows), dtype) for dtype in (SLICE, PIECE))
        counts = measure(packets, flows, meters, self._histograms, self._slice_seconds, slices, pieces)
        periods = self._merge(flows, pieces[: 0 if self._live else counts[1]])
        for kept, records in ((self._flows, flows), (self._views, views), (self._meters, meters)):
            kept.put(slots, records, last)
        ended = slices.take(np.arange(counts[0]))
        return Batch(flows, packets[:count], ended, periods, len(self._sides.records))

    def _replay(self, segments: Array, flows: Array, views: Array, packets: Array) -> tuple[int, int, int]:
        sends, acks = self._sends, self._acks
        return replay(segments, flows, views, packets, sends.entries, sends.top, acks.entries, acks.top)

    def _rehearse(self, segments: Array, flows: Array, views: Array, packets: Array) -> None:
        """Where the window scale has to be inferred, a trial run finds it in time for the first packets."""
        rows = np.flatnonzero(flows["first"] & (flows["scale_source"] == AT_LEAST))
        if len(rows):
            trial = flows.take(rows)
            self._replay(segments, trial, views.take(rows), packets)
            flows["window_scale"][rows] = trial["window_scale"]

    def _merge(self, flows: Array, pieces: Array) -> Array:
        """Only a flow of several chunks needs Python: its pieces wait here until it ends."""
        parts, taken = [], 0
        long = np.flatnonzero(~(flows["first"] & flows["last"]))
        ids, owners = flows["id"][long], np.ascontiguousarray(pieces["flow"])
        spans = (np.searchsorted(owners, bound).tolist() for bound in (ids, ids + 1))
        for flow, last, begin, stop in zip(ids.tolist(), flows["last"][long].tolist(), *spans, strict=True):
            if last:
                parts += [pieces[taken:begin], *self._pieces.pop(flow, ())]
                taken = begin
            elif stop > begin:
                parts.append(pieces[taken:begin])
                self._pieces.setdefault(flow, []).append(pieces[begin:stop].copy())
                taken = stop
        pieces = join([*parts, pieces[taken:]], PIECE)
        periods = np.empty(len(pieces), PERIOD)
        return periods[: merge(pieces, flows, periods, np.empty((len(pieces), 2)))]
