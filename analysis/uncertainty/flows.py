"""The quality of service of every flow in a capture, a pair of captures, a run or a folder of runs."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ...collectors.qos.measures import Measures, Series, measure, quantiles
from ...collectors.qos.pairing import pair_flows
from ...collectors.qos.segments import paired_segments, sent_segments
from ...collectors.records import AT_RECEIVER, AT_SENDER, Array
from ...collectors.results import Flow, read_capture
from ...core import InputError
from ...core.targets import Target
from ...labeling.runs import Run, open_run, open_runs
from ..losses.evidence import LossEvidence, judge_losses
from ..models import Model
from .monitor import ANY_LOSS, Caution, Judgement, belief_to_dict, read_targets
from .wording import STATISTICS, SUMMARISED

MAX_WINDOWS = 100_000
Source = str | PathLike[str]
Warn = Callable[[str], None]


@dataclass(frozen=True)
class FlowQos:
    """One flow, or one window of it. Times are seconds from the flow's first packet."""

    file: str
    name: str | None
    """What a run's scenario calls the flow."""
    case: str | None
    flow: Flow
    segments: Array
    measures: Measures
    targets: Sequence[Target]
    caution: Caution
    start: float
    end: float

    @property
    def title(self) -> str:
        parts = self.file, self.case, self.name or f"{self.flow.sender} > {self.flow.receiver}"
        return "  ".join(filter(None, parts))

    def windows(self, seconds: float) -> Iterator["FlowQos"]:
        """The same in fixed windows, each judged on its own packets alone."""
        if not 0 < seconds < math.inf or self.end / seconds > MAX_WINDOWS:
            raise InputError(f"the window must be long enough to cut a flow into {MAX_WINDOWS:,} at most")
        for index in range(int(self.end / seconds) + 1):
            start, end = index * seconds, (index + 1) * seconds
            measures = self.measures.between(start, end)
            # A window in which nothing was sent still has a throughput, and may be the outage itself.
            if len(measures.loss.time) or len(measures.throughput.time):
                yield replace(self, measures=measures, start=start, end=min(end, self.end))

    @property
    def identity(self) -> dict[str, Any]:
        ends = {"sender": self.flow.sender, "receiver": self.flow.receiver}
        return {"file": self.file, "case": self.case, "flow": self.name, **ends}

    @property
    def judgements(self) -> list[Judgement]:
        return [Judgement(target, self.measures, self.caution) for target in self.targets]

    def to_dict(self) -> dict[str, Any]:
        """The object that `tcplab qos --format jsonl` prints."""
        measures = self.measures
        return self.identity | {
            "start": self.start,
            "end": self.end,
            "loss": belief_to_dict(Judgement(ANY_LOSS, measures, self.caution).belief),
            **{name: _summary(getattr(measures, name)) for name in SUMMARISED},
            "one_way": bool(len(measures.delay.time)),
            "clocks_agree": measures.clocks_agree,
            "targets": [judgement.to_dict() for judgement in self.judgements],
        }

    def loss_evidence(self, model: Model | None = None) -> LossEvidence:
        """The cause of each of the whole flow's losses."""
        return judge_losses(self.segments, self.flow.record, model)


def _summary(series: Series) -> dict[str, float] | None:
    if not len(series.value):
        return None
    ranked = quantiles(series.value, 0, 0.5, 0.95, 1)
    return dict(zip(STATISTICS, [float(series.value.mean()), *ranked], strict=True))


def monitor_qos(
    source: Source,
    targets: Iterable[str] = (),
    *,
    receiver: Source | None = None,
    caution: Caution | None = None,
    warn: Warn | None = None,
) -> Iterator[FlowQos]:
    """Measure and judge the flows of a capture, largest first, or those of a run or a folder of runs.

    `receiver` is a capture of the same traffic at the other end. A run brings its own, and its scenario's
    targets apply unless others are given.
    """
    wanted, caution = read_targets(targets), caution or Caution()
    if not Path(source).is_dir():
        return _captured(source, receiver, str(source), None, wanted, caution, warn)
    if receiver:
        raise InputError("a run brings its own captures, so it takes no receiver's capture", source)
    runs = open_runs(source) if Path(source, "runs").is_dir() else [open_run(source)]
    return (flow for run in runs for flow in _recorded(run, wanted, caution, warn))


def _recorded(run: Run, targets: Sequence[Target], caution: Caution, warn: Warn | None) -> Iterator[FlowQos]:
    captures = run.captures
    if "sender" not in captures:
        raise InputError("this run's captures were not kept; record it again with them", run.folder)
    described, host = run.record["flows"], run.record["capture_points"]["sender"]
    if not any(host in (described[flow.number]["from"], described[flow.number]["to"]) for flow in run.flows):
        return iter(())  # the sender's capture holds UDP alone
    names = {(flow.sender, flow.receiver): flow.name for flow in run.flows}
    targets = targets or read_targets(run.record["scenario"].get("targets", ()))
    flows = _captured(captures["sender"], captures.get("receiver"), run.name, names, targets, caution, warn)
    return (replace(flow, case=run.record["case"]) for flow in flows)


def _captured(
    path: Source,
    far_path: Source | None,
    file: str,
    names: dict[tuple[str, str], str] | None,
    targets: Sequence[Target],
    caution: Caution,
    warn: Warn | None,
) -> Iterator[FlowQos]:
    capture = read_capture(path, keep_packets=True, warn=warn)
    far = read_capture(far_path, keep_packets=True, warn=warn) if far_path else ()
    pairs = sorted(pair_flows(capture, far), key=lambda pair: -pair[0].payload_bytes)
    if far_path and pairs:
        _check_pair(pairs, path, far_path)
    for flow, other in pairs:
        name = names.get((flow.sender, flow.receiver)) if names else None
        if names and not name:
            continue
        # Data that goes the other way was sent at the far end.
        if other and _is_reversed(flow, other):
            flow, other = other, flow
        if other:
            segments = paired_segments(flow.packets, flow.record, other.packets, other.record)
        else:
            segments = sent_segments(flow.packets, flow.record)
        if len(segments):
            measures = measure(segments, flow.packets, flow.record, both_ends=other is not None)
            end = float(flow.packets["time"][-1])
            yield FlowQos(file, name, None, flow, segments, measures, targets, caution, 0.0, end)


def _is_reversed(flow: Flow, other: Flow) -> bool:
    near, far = flow.record["capture_point"], other.record["capture_point"]
    return bool(near != far and (near == AT_RECEIVER or far == AT_SENDER))


def _check_pair(pairs: Sequence[tuple[Flow, Flow | None]], path: Source, far_path: Source) -> None:
    found = [(flow, other) for flow, other in pairs if other]
    if not found:
        raise InputError(
            f"it has no flow in common with {path}; capture the same transfer at both ends", far_path
        )
    flow, other = found[0]
    if flow.origin == other.origin and np.array_equal(
        flow.packets["seen"][:100], other.packets["seen"][:100]
    ):
        raise InputError(f"it was captured at the same place as {path}, not at the other end", far_path)
