"""What `tcplab phases` does, as one call."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from ...core import Cause
from .changes import level_bounds
from .finder import PhaseFinder, TracePhase
from .traces import Sources, Trace, read_traces


@dataclass(frozen=True)
class Timelines:
    found: list[tuple[Trace, list[TracePhase]]]
    interleaved: int = 1

    def rows(self) -> Iterator[dict[str, Any]]:
        """One row for each phase, with the times of its first and last samples if any trace has a clock."""
        timed = any(trace.times for trace, _ in self.found)
        for trace, phases in self.found:
            for phase in phases:
                row = {"file": trace.file and str(trace.file), "trace": trace.name, **phase._asdict()}
                row["certainty"] = None if phase.type == Cause.UNKNOWN else round(phase.certainty, 3)
                if timed:
                    row["first_time"] = trace.times and trace.times[phase.start]
                    row["last_time"] = trace.times and trace.times[phase.stop - 1]
                yield row


def find_phases(
    traces: Sources, examples: Sources = (), *, shortest: int | None = None, seed: int = 0
) -> Timelines:
    """Cut `traces` into phases of the examples' types or, with no examples, into stretches of one level."""
    traces, examples = read_traces(traces), read_traces(examples, labelled=True)
    if not examples:
        return Timelines([(trace, _level_phases(trace, shortest or 5)) for trace in traces])
    finder = PhaseFinder(examples, shortest=shortest, seed=seed)
    return Timelines([(trace, finder.find(trace)) for trace in traces], finder.interleaved)


def _level_phases(trace: Trace, shortest: int) -> list[TracePhase]:
    bounds = level_bounds(trace.values, shortest).tolist()
    return [TracePhase(start, stop, Cause.UNKNOWN.value, 0.0) for start, stop in pairwise(bounds)]
