"""Bounds that narrow as the evidence grows, and jitter profiles."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from ...collectors.qos.measures import Series
from ...core.targets import Target
from ..pages.figures import INK, SERIES, plain_log_ticks, styled, subplots
from .flows import FlowQos
from .monitor import ANY_LOSS, Judgement

MAX_FLOWS = len(SERIES)
MAX_TARGETS = 12
_POINTS = 150
_TRACE_POINTS = 500


@styled()
def draw_qos(flows: Sequence[FlowQos]) -> Figure:
    """The first MAX_FLOWS flows in one picture: a panel for each target, and four for jitter."""
    flows = flows[:MAX_FLOWS]
    targets = list(dict.fromkeys(target for flow in flows for target in flow.targets))[:MAX_TARGETS]
    targets = targets or [ANY_LOSS]
    rows = (len(targets) + 1) // 2 + 2
    figure, grid = subplots(rows, 2, size=(11, 2.9 * rows + 0.25 * len(flows)))
    panels = list(grid.flat[: len(targets)])
    if len(targets) % 2:  # the last target takes its whole row
        panels[-1].set_subplotspec(panels[-1].get_gridspec()[-3, :])
        grid[-3, 1].remove()
    for axes, target in zip(panels, targets, strict=True):
        for flow, colour in zip(flows, SERIES, strict=False):
            _draw_bounds(axes, Judgement(target, flow.measures, flow.caution), colour)
        _label_bounds(axes, target)
    definitions = {"jitter": "Delay variation between packets", "rfc3550_jitter": "Jitter as in RFC 3550"}
    for (trace, profile), (name, title) in zip(grid[-2:], definitions.items(), strict=True):
        for flow, colour in zip(flows, SERIES, strict=False):
            _draw_jitter(trace, profile, getattr(flow.measures, name), colour)
        trace.set(title=title, xlabel="seconds", ylabel="ms", ylim=(0, None))
        profile.set(title=f"{title}: profile", xlabel="ms", ylabel="% of packets above", xlim=(0, None))
        profile.set(yscale="log", ylim=(0.05, 110))
        plain_log_ticks(profile.yaxis)
    keys = [Line2D([], [], color=colour, linewidth=3) for colour in SERIES[: len(flows)]]
    figure.legend(keys, [flow.title for flow in flows], loc="outside upper left")
    level = f"{flows[0].caution.level * 100:g}% " if flows else ""
    figure.supxlabel(
        f"Lines: lower and upper probability. Bands: the {level}interval at each moment; "
        "only the last one is the verdict.",
        size=9,
    )
    return figure


def _draw_bounds(axes: Any, judgement: Judgement, colour: str) -> None:
    trials = len(judgement.time)
    if not trials:
        return
    # Dense at the start, where the bounds move fastest.
    counts = np.unique(np.ceil(np.linspace(0, 1, _POINTS)[1:] ** 2 * trials).astype(int))
    beliefs = [judgement.after(count) for count in counts]
    time = judgement.time[counts - 1]
    low, high = np.transpose([belief.interval for belief in beliefs])
    axes.fill_between(time, low, high, color=colour, alpha=0.18, linewidth=0)
    axes.plot(time, [(belief.lower, belief.upper) for belief in beliefs], color=colour, linewidth=1)
    settled = max(1.3 * high[-1], 2.5 * judgement.target.share * (judgement.target is not ANY_LOSS))
    earlier = 0 if axes.get_autoscaley_on() else axes.get_ylim()[1]
    axes.set_ylim(0, min(1, max(settled, earlier)))


def _label_bounds(axes: Any, target: Target) -> None:
    axes.set(title=target.text, xlabel="seconds", ylabel="chance of a failure")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if target is not ANY_LOSS:
        axes.axhline(target.share, color=INK, linestyle="--", linewidth=1)


def _draw_jitter(trace: Any, profile: Any, series: Series, colour: str) -> None:
    if not len(series.time):
        return
    milliseconds = 1000 * series.value
    starts = np.arange(0, len(milliseconds), -(-len(milliseconds) // _TRACE_POINTS))
    lowest, highest = np.minimum.reduceat(milliseconds, starts), np.maximum.reduceat(milliseconds, starts)
    trace.fill_between(series.time[starts], lowest, highest, color=colour, alpha=0.6, linewidth=0.7)
    above = np.geomspace(1, 1 / len(milliseconds), _POINTS)
    profile.plot(np.quantile(milliseconds, 1 - above), 100 * above, color=colour)
