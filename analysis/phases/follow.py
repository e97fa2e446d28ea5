"""Phases of a capture that is still being written: each change of cause, soon after it happens."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from os import PathLike
from typing import Any

import numpy as np

from ...collectors.captures.reader import Warn
from ...collectors.features import SLICE_SECONDS, Stretches
from ...collectors.records import BULK, Array
from ...collectors.rows import endpoints
from ...collectors.scanning import Source, paths_of, scan
from ...core import Cause, InputError, words
from ..diagnosis.judging import CAUSES
from ..diagnosis.model import ReadsPackets, model_for_diagnosis
from ..diagnosis.results import Verdict, as_verdicts
from ..diagnosis.run import verdicts_of
from ..diagnosis.selection import Selection
from ..models import Model
from .flows import SHORTEST, split_phases
from .recent import Recent
from .signals import beat_seconds

Row = dict[str, Any]

_STEP = 0.5  # seconds of the capture from one look at the flows to the next
_SETTLED = 2.0  # beats
_UNKNOWN_SETTLED = 4.0


@dataclass
class _Told:
    """What was last reported of a flow."""

    cause: Cause | None = None
    start: float = -np.inf
    until: float = -np.inf
    """The time up to which that cause was seen to hold."""


def follow(
    source: Source,
    *,
    model: Model | str | PathLike[str] | None = None,
    selection: Selection | None = None,
    warn: Warn | None = None,
) -> Iterator[Row]:
    """A row for each flow's first cause and for each change of it, as the packets of `source` come in."""
    model = model_for_diagnosis(model)
    if isinstance(model, ReadsPackets):
        raise InputError("following needs a model of features; this one reads whole packet sequences")
    recent, told, name, looked = Recent(), dict[int, _Told](), paths_of(source)[0], -np.inf

    def look() -> Iterator[Row]:
        measured, rows = recent.news()
        flows = measured.capture.flows
        for block in measured.blocks(np.intersect1d(rows, selection.rows(flows)) if selection else rows):
            timeline = measured.timeline(block)
            whole = Stretches(timeline.offsets[:-1], timeline.offsets[1:], np.full(len(block), BULK))
            verdicts = verdicts_of(timeline, split_phases(timeline, whole, model), model)
            by_flow = np.split(verdicts, np.flatnonzero(np.diff(verdicts["flow"])) + 1)
            for at, own in enumerate(by_flow):
                flow = timeline.flows[at : at + 1]
                yield from _changes(name, flow, own, told.setdefault(int(flow["id"][0]), _Told()))
        for ended in flows["id"][flows["last"]].tolist():
            told.pop(ended, None)
        recent.forget()

    for batch in scan(source, slice_seconds=SLICE_SECONDS, live=True, warn=warn):
        recent.add(batch)
        if abs(recent.now - looked) >= _STEP or recent.crowded:
            looked = recent.now
            yield from look()
    yield from look()


def _changes(name: str, flow: Array, verdicts: Array, told: _Told) -> Iterator[Row]:
    beat, now = float(beat_seconds(flow)[0]), float(verdicts["end"][-1])
    for at, (code, start, end) in enumerate(verdicts[["cause", "start", "end"]].tolist()):
        cause = CAUSES[code]
        if cause == told.cause:
            told.until = max(told.until, end - SHORTEST * beat)
            continue
        needed = _UNKNOWN_SETTLED if cause == Cause.UNKNOWN else _SETTLED
        over = flow["last"][0] and told.cause is None
        # A later look may judge the past differently, but what has been said stands.
        if (
            cause == Cause.SHORT
            or end <= told.until + SHORTEST * beat
            or (end - start < needed * beat and not over)
        ):
            continue
        start = max(start, told.start + beat)
        yield _row(name, flow, as_verdicts(verdicts[at : at + 1])[0], start, now, told.cause)
        told.cause, told.start, told.until = cause, start, end - SHORTEST * beat


def _row(name: str, flow: Array, verdict: Verdict, start: float, now: float, previous: Cause | None) -> Row:
    shown = ("plausible", "confidence", "throughput", "evidence", "advice", "reason")
    return {
        "file": name,
        **{end: endpoints(flow, end)[0] for end in ("sender", "receiver")},
        "time": round(int(flow["origin_ns"][0]) / 1e9 + start, 3),
        "start": round(start, 3),
        "noticed": round(now, 3),
        "previous": previous,
        "cause": verdict.cause,
        **{key: getattr(verdict, key) for key in shown},
    }


def line(row: Row) -> str:
    """A row of `follow` for people, with the local time of day."""
    rate = f" at {words.rate(row['throughput'])}" if row["throughput"] else ""
    before = f", was {row['previous'].words}" if row["previous"] else ""
    why = row["reason"] or next(iter(row["evidence"]), "")
    head = f"{datetime.fromtimestamp(row['time']):%H:%M:%S}  {row['sender']} -> {row['receiver']}"
    return f"{head}  from {row['start']:.1f} s  {row['cause'].words}{rate}{before}" + f": {why}" * bool(why)
