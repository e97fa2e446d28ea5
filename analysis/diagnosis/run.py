"""From a capture to its diagnosis."""

from collections.abc import Iterable
from os import PathLike

import numpy as np

from ...collectors.captures.degradation import Degradation
from ...collectors.captures.reader import Progress, Warn
from ...collectors.features import Measured, Stretches, Timeline, measure
from ...collectors.records import Array
from ...collectors.scanning import Source, paths_of
from ..models import Model
from ..phases.flows import split_phases
from .figures import figures_of
from .judging import judge
from .model import ReadsPackets, model_for_diagnosis
from .packets import KeptPackets
from .results import VERDICT, Diagnosis
from .selection import Selection


def diagnose(
    capture: Source,
    *,
    model: Model | str | PathLike[str] | None = None,
    host: str | Iterable[str] = (),
    port: int | Iterable[int] = (),
    min_size: str | float = 0,
    degrade: Degradation | None = None,
    warn: Warn | None = None,
    progress: Progress | None = None,
) -> Diagnosis:
    """Name what limited each flow in a capture: a file, `-` for standard input, or a list of rotated files.

    `host` (addresses or networks), `port` and `min_size` (bytes, or text like `1 MB`) choose the flows; the
    others still count as their competitors. `model` is one from `tcplab train`, in place of the shipped one.
    """
    selection, chosen_model = Selection(host, port, min_size), model_for_diagnosis(model)
    kept = KeptPackets()
    whole = isinstance(chosen_model, ReadsPackets)
    measured = measure(
        capture, degrade=degrade, keep_packets=whole, observe=kept, warn=warn, progress=progress
    )
    flows = measured.capture.flows
    rows = selection.rows(flows)
    rows = rows[np.argsort(-flows["payload_bytes"][rows], kind="stable")]
    blocks = list(measured.blocks(rows))
    parts = [_block(measured, block, chosen_model) for block in blocks]
    return Diagnosis(
        paths=paths_of(capture),
        records=flows.take(np.concatenate([rows[:0], *blocks])),
        verdicts=np.concatenate([np.zeros(0, VERDICT), *parts]),
        warnings=measured.capture.warnings,
        filtered_out=len(flows) - len(rows),
        kept=kept,
    )


def _block(measured: Measured, rows: Array, model: Model) -> Array:
    timeline = measured.timeline(rows)
    phases = split_phases(timeline, measured.stretches(timeline), model)
    return verdicts_of(timeline, phases, model, measured.capture.packets)


def verdicts_of(
    timeline: Timeline, stretches: Stretches, model: Model, packets: Array | None = None
) -> Array:
    """A VERDICT row for each stretch. Only a model that reads packets needs the capture's `packets`."""
    starts, stops, kinds = stretches
    sums = timeline.sums(starts, stops)
    verdicts = np.empty(len(starts), VERDICT)
    verdicts["flow"] = timeline.flows["id"][timeline.flow_of_slice[starts]]
    verdicts["start"], verdicts["end"], verdicts["kind"] = (
        timeline.starts[starts],
        timeline.ends[stops - 1],
        kinds,
    )
    judgement = judge(timeline, starts, stops, sums, model, packets)
    for name, column in zip(("cause", "plausible", "confidence", "basis"), judgement, strict=True):
        verdicts[name] = column
    verdicts["scores"], verdicts["figures"] = (
        timeline.scores(starts, stops),
        figures_of(timeline, starts, sums),
    )
    return verdicts
