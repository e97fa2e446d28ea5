"""A trace with its phases, and the figures of the paper's experiment."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ...core import Cause
from ...core.files import stamp, write_json
from ..pages.figures import INK, MUTED, Picture, styled, subplots
from ..pages.frame import write_page
from .experiment import TOLERANCE, Experiment, Trial
from .finder import TracePhase
from .timelines import Timelines
from .traces import Trace

MOST_DRAWN = 12
_MOST_POINTS = 4000


def _colours(phases: Sequence[TracePhase]) -> dict[str, Any]:
    names = sorted({phase.type for phase in phases} - {Cause.UNKNOWN.value})
    # The map pairs each strong colour with a pale one. Its greys are left to unknown phases.
    order = [index for index in (*range(0, 20, 2), *range(1, 20, 2)) if index not in (14, 15)]
    colours = {name: colormaps["tab20"](order[at % len(order)]) for at, name in enumerate(names)}
    return colours | {phase.type: "#BBBBBB" for phase in phases if phase.type not in colours}


def _draw_values(axes: Any, trace: Trace, interleaved: int) -> None:
    """Each signal as a line. Of a long one, each group of samples keeps its least and its greatest."""
    values = np.reshape(trace.values, (len(trace), -1))
    values = values[: len(values) - len(values) % interleaved].reshape(len(values) // interleaved, -1)
    firsts = np.arange(0, len(values), -(-len(values) // _MOST_POINTS))
    extremes = np.stack([np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)], axis=1)
    axes.plot(np.repeat(firsts * interleaved, 2), extremes.reshape(-1, values.shape[1]), linewidth=0.7)
    axes.set(xlim=(0, len(trace)))
    axes.grid(visible=False)


def _draw_band(axes: Any, phases: Sequence[TracePhase], colours: dict[str, Any], row: int, name: str) -> None:
    """A strip of `phases` above the plot."""
    bottom = 1.02 + 0.13 * row
    axes.broken_barh(
        [(phase.start, phase.stop - phase.start) for phase in phases],
        (bottom, 0.11),
        facecolors=[colours[phase.type] for phase in phases],
        edgecolor="white",
        linewidth=0.8 if len(phases) < 200 else 0,
        transform=axes.get_xaxis_transform(),
        clip_on=False,
    )
    axes.text(-0.005, bottom + 0.055, name, transform=axes.transAxes, ha="right", va="center", size=8.5)


def _add_legend(figure: Figure, colours: dict[str, Any]) -> None:
    shown = list(colours)[:30]
    patches = [Patch(color=colours[name]) for name in shown]
    # Matplotlib would hide a name that begins with an underscore.
    names = [f" {name[:24]}" for name in shown]
    figure.legend(patches, names, loc="outside lower center", ncols=min(len(shown), 6), title="type")


@styled()
def draw_phases(timelines: Timelines) -> Figure:
    """The first MOST_DRAWN traces, each under a strip of its phases."""
    found = timelines.found[:MOST_DRAWN]
    colours = _colours([phase for _, phases in found for phase in phases])
    figure, grid = subplots(len(found), size=(9, 0.9 + 2.1 * len(found)), squeeze=False)
    for axes, (trace, phases) in zip(grid[:, 0], found, strict=True):
        _draw_values(axes, trace, timelines.interleaved)
        _draw_band(axes, phases, colours, 0, "phases")
        axes.set_title(trace.name[:80], y=1.13)
        axes.set_ylabel(", ".join(trace.channels)[:24])
    grid[-1, 0].set_xlabel("sample")
    _add_legend(figure, colours)
    return figure


@styled()
def _draw_examples(experiment: Experiment) -> Figure:
    order = np.argsort(experiment.correctness(), kind="stable")
    chosen: dict[str, Trial] = {
        title: experiment.trials[order[at]]
        for title, at in (("best", -1), ("median", len(order) // 2), ("worst", 0))
    }
    colours = _colours([phase for trial in chosen.values() for phase in (*trial.truth, *trial.found)])
    figure, grid = subplots(3, size=(9, 7.5))
    for axes, (title, trial) in zip(grid, chosen.items(), strict=True):
        _draw_values(
            axes, Trace(np.concatenate([part.values for part in trial.parts])), experiment.interleaved
        )
        axes.vlines(trial.changes, 0, 1, transform=axes.get_xaxis_transform(), color=MUTED, lw=0.5, ls=":")
        _draw_band(axes, trial.found, colours, 0, "found")
        _draw_band(axes, trial.truth, colours, 1, "true")
        axes.set_title(f"The {title} run: {trial.right(trial.found).mean():.0%} right", y=1.26)
    grid[-1].set_xlabel("sample (dotted lines are change points)")
    _add_legend(figure, colours)
    return figure


def _draw_histogram(axes: Any, shares: list[float], name: str) -> None:
    axes.hist(shares, bins=np.linspace(-0.025, 1.025, 22), rwidth=0.9)
    axes.set(title=f"Mean {np.mean(shares):.3f}", xlabel=name, ylabel="runs")


@styled()
def _pictures(experiment: Experiment) -> dict[str, Picture]:
    changes, (left, right) = subplots(1, 2, size=(9, 3))
    _draw_histogram(left, experiment.recall(), f"recall within {TOLERANCE} samples")
    _draw_histogram(right, experiment.precision(), "precision")

    correctness, axes = subplots(size=(9, 3))
    _draw_histogram(axes, experiment.correctness(), "share of samples with the right type")

    along, axes = subplots(size=(9, 3))
    shares = experiment.correctness_along()
    axes.plot(np.linspace(0, 100, len(shares)), shares)
    axes.set(
        xlabel="place in the joined trace (%)", ylabel="share of runs right", xlim=(0, 100), ylim=(0, 1.02)
    )

    complexity, axes = subplots(size=(9, 3))
    spreads = experiment.complexities
    axes.boxplot(list(spreads.values()), tick_labels=list(spreads), medianprops={"color": INK})
    axes.set(xlabel="spread on which the threshold is based", ylabel="log(changes) / log(length)")
    return {
        "change-points": Picture.of(changes, "Histograms of change-point recall and precision"),
        "correctness": Picture.of(correctness, "Histogram of correctness"),
        "correctness-along": Picture.of(along, "Correctness along the joined trace"),
        "examples": Picture.of(_draw_examples(experiment), "The best, the median and the worst run", "png"),
        "complexity": Picture.of(complexity, "The examples' complexity under four thresholds"),
    }


def write_experiment(experiment: Experiment, folder: Path) -> Path:
    """Write the figures, `phases.json` and a page that shows them. Returns the page."""
    pictures, metrics = _pictures(experiment), experiment.metrics()
    for name, picture in pictures.items():
        picture.save(folder / f"phases-{name}.{picture.format}")
    write_json(folder / "phases.json", stamp("phase experiment", 1) | metrics)
    page = folder / "phases.html"
    template = Path(__file__).with_name("experiment.html")
    joined = len(experiment.trials[0].parts)
    write_page(page, template, pictures=pictures, metrics=metrics, tolerance=TOLERANCE, joined=joined)
    return page
