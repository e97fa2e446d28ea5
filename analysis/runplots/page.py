"""`tcplab plot` as one call."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from ... import labeling
from ...core import InputError
from ...labeling import Run
from ..pages.figures import Picture, save_figure
from ..pages.frame import write_page
from .diagnosed import diagnosed
from .measures import SETTLING, MeasuredRun, measure_runs
from .sweep import draw_rows, sweep_row
from .timeline import draw_run

MOST_DRAWN = 8
_MOST_ROWS = 200
_LONGEST_AS_SVG = 60.0  # seconds of a run

COLUMNS = {
    "goodput_mbit": (
        "goodput",
        1e-6,
        "data delivered, in Mbit/s; for UDP and web flows, frames through the link",
    ),
    "rtt_ms": ("rtt", 1e3, "the mean round-trip time"),
    "max_rtt_ms": ("max_rtt", 1e3, "the highest round-trip time, as the sender smooths it"),
    "flight_kb": ("flight", 1e-3, "the mean of the data sent and not yet acknowledged, in kB"),
    "cwnd_kb": ("cwnd", 1e-3, "the mean congestion window: the sender's own limit on the flight"),
    "rwnd_kb": ("rwnd", 1e-3, "the mean receive window: the receiver's limit on the flight"),
    "queue_kb": ("queue", 1e-3, "the mean of the data that waits at the bottleneck, from all flows"),
    "resent_pct": ("resent", 100, "the share of the data that was sent again, in percent"),
}


@dataclass(frozen=True)
class Plot:
    file: Path
    rows: list[dict[str, Any]] = field(repr=False)
    """One for each flow of each run."""
    warnings: list[str]


def _rows(measured: MeasuredRun) -> Iterator[dict[str, Any]]:
    found = diagnosed(measured)
    for flow in measured.flows:
        longest = None
        if flow.flow in measured.connections and (stretches := found.get(flow.flow)):
            start, end = stretches[0].start, stretches[-1].end
            longest = labeling.label(stretches, start + SETTLING * (end - start), end).cause
        numbers = {column: getattr(flow, name) * scale for column, (name, scale, _) in COLUMNS.items()}
        yield {"case": measured.case, "flow": flow.flow} | numbers | {
            "true": flow.cause, "diagnosed": longest, "run": measured.run.name,
        }  # fmt: skip


def _picture(run: Run, flow: str | None) -> Picture:
    brief = run.record["ended"] - run.record["started"] <= _LONGEST_AS_SVG
    description = f"The network of {run.name}, and its causes, goodput, windows, round-trip time and queue."
    return Picture.of(draw_run(run, flow), description, "svg" if brief else "png")


def plot(
    folder: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    flow: str | None = None,
    by: str | None = None,
) -> Plot:
    """Draw one run, or compare all runs of a dataset, as a page (`folder/plot.html`) or a picture."""
    file = Path(output) if output else Path(folder, "plot.html")
    if file.suffix.lower() not in (".html", ".svg", ".png", ".pdf"):
        raise InputError("the output's name must end in .html, .svg, .png or .pdf", file)
    rows: list[dict[str, Any]] = []
    compared, warnings = [], []
    turns: dict[tuple[str, str], list[Run]] = {}
    for measured in measure_runs(folder):
        rows += _rows(measured)
        compared.append(sweep_row(measured))
        alike = turns.setdefault((measured.scenario, measured.case), [])
        if len(alike) < MOST_DRAWN:
            alike.append(Run(measured.run.folder, measured.run.record))  # without its counters
        if measured.fault:
            warnings.append(f"{measured.run.name} is not to be trusted: {measured.fault}")
    if not rows:
        raise InputError("holds no finished run", folder)
    # A small sweep is drawn whole, and of a large one each case's first run.
    drawn = [run for alike in turns.values() for run in (alike if len(compared) <= MOST_DRAWN else alike[:1])]
    drawn = sorted(drawn, key=lambda run: run.name)[:MOST_DRAWN]
    if file.suffix.lower() != ".html":
        save_figure(draw_rows(compared, by) if len(compared) > 1 else draw_run(drawn[0], flow), file)
        return Plot(file, rows, warnings)
    comparison = None
    if len(compared) > 1:
        description = "Goodput, round-trip time and resent data of each run, against what was varied."
        comparison = Picture.of(draw_rows(compared, by), description, "svg" if len(compared) < 300 else "png")
    write_page(
        file,
        Path(__file__).with_name("plot.html"),
        title=", ".join(dict.fromkeys(scenario for scenario, _ in turns)),
        columns=COLUMNS,
        rows=rows[:_MOST_ROWS],
        left_out=max(len(rows) - _MOST_ROWS, 0),
        warnings=warnings,
        comparison=comparison,
        run_count=len(compared),
        runs=[(MeasuredRun(run), _picture(run, flow)) for run in drawn],
    )
    return Plot(file, rows, warnings)
