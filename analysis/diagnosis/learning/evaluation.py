"""How often `diagnose` names the true cause of held-out runs: whole captures in, with rules and phases."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ....collectors.captures.degradation import Degradation
from ....core import Cause
from ....core.causes import PAPER_CAUSES
from ....labeling.labels import label
from ....labeling.runs import open_run
from ...models import Model
from ..run import diagnose
from .examples import LEAST_PURITY

CUT = 60  # packets


class Outcome(NamedTuple):
    """Of a run's largest flow, in one capture."""

    run: str
    scenario: str
    point: str
    cut: bool
    truth: str
    cause: Cause
    plausible: list[Cause]


def outcomes_of(folder: Path, model: Model, only_sender: bool = False) -> list[Outcome]:
    """Nothing for a flow whose truth has no one cause for most of the time."""
    run, outcomes = open_run(folder), []
    truths = {(flow.sender, flow.receiver): flow.truth for flow in run.flows}
    views = (
        [("sender", False)]
        if only_sender
        else [(point, cut) for point in run.captures for cut in (False, True)]
    )
    for point, cut in views if run.captures else ():
        degrade = Degradation(skip=CUT) if cut else None
        for flow in diagnose(run.captures[point], model=model, degrade=degrade, warn=lambda _: None).flows(
            0, 1
        ):
            origin = flow.facts["first_packet"]
            span = origin + flow.periods[0].start, origin + flow.periods[-1].end
            truth, purity, _ = label(truths.get((flow.sender, flow.receiver), ()), *span)
            if truth and purity >= LEAST_PURITY:
                place = run.name, run.record["scenario"]["name"], point, cut
                outcomes.append(Outcome(*place, truth, flow.cause, flow.findings[0][1].plausible))
    return outcomes


def tally(name: str, outcomes: Iterable[Outcome]) -> Iterator[dict[str, Any]]:
    """One row, or none if there are no outcomes. A flow has `no_answer` if it is falsely short, or unknown."""
    if not (chosen := list(outcomes)):
        return
    right = sum(item.cause == item.truth for item in chosen)
    declined = sum(item.cause != item.truth and item.cause in (Cause.SHORT, Cause.UNKNOWN) for item in chosen)
    counts = {
        "right": right,
        "no_answer": declined,
        "wrong": len(chosen) - right - declined,
        "among_plausible": sum(item.truth in item.plausible for item in chosen),
    }
    yield {"held_out": name, "flows": len(chosen)} | {
        key: count / len(chosen) for key, count in counts.items()
    }


def summary(outcomes: list[Outcome]) -> Iterator[dict[str, Any]]:
    whole = [item for item in outcomes if not item.cut]
    at_sender = [item for item in whole if item.point == "sender"]
    yield from tally("the paper's scenarios", (item for item in at_sender if item.scenario in PAPER_CAUSES))
    yield from tally(
        "the paper's causes, any path", (item for item in at_sender if item.truth in PAPER_CAUSES)
    )
    yield from tally("all causes", at_sender)
    yield from tally("at the receiver", (item for item in whole if item.point == "receiver"))
    yield from tally("on the way", (item for item in whole if item.point not in ("sender", "receiver")))
    yield from tally(f"first {CUT} packets cut", (item for item in outcomes if item.cut))
    for cause in Cause:
        yield from tally(cause.words, (item for item in at_sender if item.truth == cause))
