"""How well the timelines of `diagnose` agree with the truth of recorded runs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any

from ...labeling import Interval, open_runs
from ...labeling.truth import START_UP
from ..diagnosis import Verdict, diagnose
from ..diagnosis.model import model_for_diagnosis
from ..models import Model

_BRIEF = 1.0  # seconds; a flow's first or last moments may be a period of their own
_LASTING = 4.0


def seconds_right(truth: Iterable[Interval], verdicts: Sequence[Verdict], origin: float = 0) -> float:
    """The time in which the verdict is the true cause. `origin` is the flow's time 0 on the truth's clock."""
    return sum(
        max(min(interval.end - origin, verdict.end) - max(interval.start - origin, verdict.start), 0)
        for interval in truth
        for verdict in verdicts
        if verdict.cause == interval.cause
    )


def score_phases(
    dataset: str | PathLike[str], model: Model | str | PathLike[str] | None = None
) -> list[dict[str, Any]]:
    """For each capture point, a row on the flows whose cause changes and one on those with a single cause.

    It judges each run's first flow, if that lasts 4 s. `time_right` leaves out slow start and the time for
    which the counters name no cause. `one_cause` is the share of flows whose verdicts of over 1 s all agree.
    """
    model = model_for_diagnosis(model)
    groups: dict[tuple[str, str], list[tuple[float, float, bool]]] = defaultdict(list)
    for run in open_runs(dataset):
        for lab in [flow for flow in run.flows if flow.number == 0][:1]:
            truth = [interval for interval in lab.truth if interval.cause and interval.reason != START_UP]
            if (seconds := sum(interval.end - interval.start for interval in truth)) < _LASTING:
                continue
            kind = "changing" if len({interval.cause for interval in truth}) > 1 else "single-cause"
            for view, file in run.captures.items():
                flows = diagnose(file, model=model, warn=lambda _: None)
                flow = next(
                    (flow for flow in flows if (flow.sender, flow.receiver) == (lab.sender, lab.receiver)),
                    None,
                )
                verdicts, origin = (flow.periods, flow.facts["first_packet"]) if flow else ([], 0)
                causes = {verdict.cause for verdict in verdicts if verdict.seconds > _BRIEF}
                groups[kind, view].append((seconds_right(truth, verdicts, origin), seconds, len(causes) == 1))
    rows = []
    for (kind, view), results in sorted(groups.items()):
        right, seconds, whole = map(sum, zip(*results, strict=True))
        rows.append(
            {
                "flows": kind,
                "view": view,
                "count": len(results),
                "time_right": right / seconds,
                "one_cause": whole / len(results),
            }
        )
    return rows
