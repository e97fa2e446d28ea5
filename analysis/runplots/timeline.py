"""One run on one time axis: causes, goodput, windows, round-trip time and queue."""

from collections import defaultdict
from collections.abc import Iterable
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ... import labeling
from ...core import Cause, InputError
from ...core.errors import suggest
from ...labeling import Interval, Run
from ...labeling.truth import START_UP
from ..pages.figures import FAINT, INK, MUTED, SERIES, styled
from .diagnosed import diagnosed
from .measures import MeasuredRun, cause_label
from .topology import draw_topology

_MOST_FLOWS = len(SERIES)
_SHORTEST_AVERAGE = 0.25
_LIMIT: dict[str, Any] = {"color": MUTED, "linestyle": "--", "linewidth": 1}
_LEGEND = {"fontsize": 8.5, "labelspacing": 0.25}


def _causes(axes: Any, bands: dict[str, Iterable[Interval]], start: float) -> None:
    shown: dict[str, Patch] = {}
    for row, stretches in enumerate(bands.values()):
        bars = defaultdict(list)
        for begin, end, name, reason in stretches:
            if name:
                look = (
                    (START_UP, FAINT)
                    if reason == START_UP
                    else (cause_label(Cause(name)), Cause(name).colour)
                )
                bars[look].append((begin - start, end - begin))
        for (label, colour), spans in bars.items():
            axes.broken_barh(spans, (row - 0.4, 0.8), facecolor=colour)
            shown[label] = Patch(color=colour, label=label)
    axes.set_yticks(range(len(bands)), list(bands))
    axes.set_ylim(len(bands) - 0.5, -0.5)
    axes.grid(False)
    if shown:
        # It grows upwards, where there is room for any number of causes.
        axes.legend(handles=list(shown.values()), loc="lower left", bbox_to_anchor=(1, -0.3), **_LEGEND)


def _goodput(
    axes: Any, run: Run, flows: list[dict[str, Any]], kernel: pd.DataFrame, queues: pd.DataFrame
) -> None:
    # Over less than a round trip, a window's burst and the silence after it would be all there is to see.
    span = (
        flows[0]["rtt"] * np.ceil(_SHORTEST_AVERAGE / flows[0]["rtt"])
        if flows[0]["rtt"]
        else _SHORTEST_AVERAGE
    )
    span = min(span, (run.record["ended"] - run.record["started"]) / 4)
    for flow in flows[:_MOST_FLOWS]:
        if flow["kind"] == "tcp":
            own = kernel[kernel["flow"] == flow["name"]]
            total = (own["bytes_acked"] + own["sacked"] * own["mss"]).cummax()
        else:
            own = queues[queues["link"] == flow["bottleneck"]]
            total = own[f"served_{flow['name']}"]
        if len(own):
            time = own["time"].to_numpy()
            early, late = np.maximum(time - span / 2, time[0]), np.minimum(time + span / 2, time[-1])
            moved = np.interp(late, time, total) - np.interp(early, time, total)
            axes.plot(time, 8e-6 * moved / np.maximum(late - early, 1e-3), label=flow["name"])
    _limit(axes, flows[0]["rate"] / 1e6, "link rate")


def _limit(axes: Any, value: float, name: str) -> None:
    """A setting as a dashed line, unless it is so far off that it would flatten what was measured."""
    if value <= 5 * axes.dataLim.ymax:
        axes.axhline(value, label=name, **_LIMIT)


def _lines(samples: pd.DataFrame) -> pd.DataFrame:
    """With a gap after each connection, since a web flow has many."""
    gaps = pd.DataFrame({"connection": samples["connection"].unique()})
    return pd.concat([samples, gaps]).sort_values("connection", kind="stable")


def _windows(axes: Any, own: pd.DataFrame, flow: dict[str, Any]) -> None:
    if own.empty:
        return
    flight, cwnd, rwnd = own["in_flight"] / 1e3, own["cwnd"] * own["mss"] / 1e3, own["rwnd"] / 1e3
    top = 1.6 * max(flight.max(), np.minimum(cwnd, rwnd).max(), 1)
    axes.fill_between(own["time"], flight, color=SERIES[0], alpha=0.25, linewidth=0, label="in flight")
    for name, window, cause in (("cwnd", cwnd, Cause.CW), ("rwnd", rwnd, Cause.RW)):
        label = f"{name}, mostly above" if window.median() > top else name
        axes.plot(own["time"], window, color=cause.colour, label=label)
    if (bdp := flow["rate"] * flow["rtt"] / 8e3) < top:
        axes.axhline(bdp, label="BDP", **_LIMIT)
    axes.set_ylim(0, top)


def _rtt(axes: Any, flows: list[dict[str, Any]], kernel: pd.DataFrame) -> None:
    for flow, colour in zip(flows, SERIES, strict=False):
        own = _lines(kernel[(kernel["flow"] == flow["name"]) & (kernel["rtt"] > 0)])
        if len(own):
            axes.plot(own["time"], 1e3 * own["rtt"], color=colour, label=flow["name"])
    axes.axhline(1e3 * flows[0]["rtt"], label="empty path", **_LIMIT)


def _queue(axes: Any, flow: dict[str, Any], queues: pd.DataFrame, drops: pd.DataFrame) -> None:
    link = queues[queues["link"] == flow["bottleneck"]]
    axes.plot(link["time"], link["backlog"] / 1e3, color=SERIES[0], linewidth=1, label="waiting")
    axes.axhline(flow["queue"] / 1e3, label="buffer size", **_LIMIT)
    for (reason, own), colour in zip(
        drops[drops["flow"] == flow["name"]].groupby("reason"), SERIES[1:], strict=False
    ):
        marks = {"transform": axes.get_xaxis_transform(), "color": colour, "label": f"drop: {reason}"}
        axes.plot(own["time"], np.full(len(own), 0.95), "|", **marks)
    axes.margins(y=0.2)


@styled()
def draw_run(run: Run | str | PathLike[str], flow: str | None = None) -> Figure:
    """Draw a run. The causes, windows and drops are those of `flow`, by default the first."""
    run = run if isinstance(run, Run) else labeling.open_run(run)
    measured, start = MeasuredRun(run), run.record["started"]
    described = {one["name"]: one for one in run.record["flows"]}
    if flow is not None and flow not in described:
        raise InputError(f"has no flow '{flow}'; {suggest(flow, described)}", run.folder)
    main = described.pop(flow or min(described, key=lambda name: name not in measured.connections))
    flows = [main, *described.values()]
    kernel, queues, drops = (
        table.assign(time=table["time"] - start) for table in (run.tcp_info, run.queues, run.drops)
    )

    figure = Figure(figsize=(10, 8.8))
    draw_topology(figure.add_axes((0.07, 0.85, 0.73, 0.11)), run.record)
    layout = {"left": 0.095, "right": 0.79, "top": 0.81, "bottom": 0.055, "hspace": 0.36}
    causes, *panels = figure.subplots(5, sharex=True, height_ratios=[0.4, 1, 1.4, 1, 1], gridspec_kw=layout)
    figure.suptitle(f"{measured.case} ({run.name})", x=0.095, y=0.99, ha="left", size=12)
    truth = [interval for one in run.flows if one.name == main["name"] for interval in one.truth]
    _causes(causes, {"true": truth, "diagnosed": diagnosed(measured).get(main["name"], [])}, start)
    causes.set_title(f"Cause for {main['name']}")
    _goodput(panels[0], run, flows, kernel, queues)
    _windows(panels[1], _lines(kernel[kernel["flow"] == main["name"]]), main)
    _rtt(panels[2], flows, kernel)
    _queue(panels[3], main, queues, drops)
    if run.record["scenario"].get("timeline"):
        # The topology and the dashed limits show the settings before these.
        times, marks = (
            np.array(run.record["changes"]) - start,
            {"colors": INK, "linestyles": ":", "linewidth": 1},
        )
        for axes in panels:
            label = "a setting changes" if axes is panels[0] else None
            axes.vlines(times, 0, 1, transform=axes.get_xaxis_transform(), label=label, **marks)
    titles = ("Goodput", f"Windows of {main['name']}", "Round-trip time", f"Queue at {main['bottleneck']}")
    for axes, title, unit in zip(panels, titles, ("Mbit/s", "kB", "ms", "kB"), strict=True):
        axes.set(title=title, ylabel=unit, ylim=(0, axes.get_ylim()[1] * 1.05))
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1.06), **_LEGEND)
    panels[-1].set(xlabel="seconds", xlim=(0, run.record["ended"] - start))
    return figure
