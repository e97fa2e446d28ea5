"""The runs of a sweep side by side: each measure against each thing that was varied."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ...core import Cause, InputError, units
from ...core.errors import suggest
from ..pages.figures import plain_log_ticks, styled, subplots
from .measures import MeasuredRun, cause_label, measure_runs

_MOST_FACTORS = 4
_MEASURES = {
    "goodput": ("goodput, Mbit/s", 1e-6),
    "rtt": ("mean RTT, ms", 1e3),
    "resent": ("sent again, %", 100),
}
_UNITS = {"bit/s": ("Mbit/s", 1e-6), "s": ("ms", 1e3), "byte": ("kB", 1e-3), "percent": ("%", 1)}


def sweep_row(measured: MeasuredRun) -> dict[str, Any]:
    """What was varied in a run, and how its first flow fared."""
    record, first = measured.run.record, measured.flows[0]
    varied = {path: str(value) for path, value in record["varied"].items()}
    names = {"scenario": measured.scenario, "case": measured.case, "path": record["path"]}
    return names | varied | {name: getattr(first, name) for name in (*_MEASURES, "cause")}


def _factors(table: pd.DataFrame, by: str | None) -> list[str]:
    columns = [str(name) for name in table if name not in (*_MEASURES, "cause")]
    if by:
        named = [name for name in columns if f".{name}".endswith(f".{by.lower()}")]
        if not named:
            raise InputError(
                f"'{by}' was not varied; {suggest(by, {name.split('.')[-1] for name in columns})}"
            )
        return named[:_MOST_FACTORS]
    group = "scenario" if table["scenario"].nunique() > 1 and table["case"].nunique() > 12 else "case"
    # A setting that only tells the cases apart would repeat their picture.
    within = table.groupby(["scenario", "case"])[columns[2:]].nunique().max()
    settings = table[within.index[within > 1]].count().sort_values(ascending=False, kind="stable")
    groups = [group] if table[group].nunique() > 1 or settings.empty else []
    return [*groups, *settings.index][:_MOST_FACTORS]


def _as_numbers(typed: "pd.Series[Any]") -> tuple[Any, str] | None:
    """A setting's values and their unit, unless they are words or of mixed kinds."""
    if (plain := pd.to_numeric(typed, errors="coerce")).notna().all():
        return plain.to_numpy(), ""
    try:
        parsed = [units.parse(text, "s", "percent", "bdp", "packet", "byte", "bit/s") for text in typed]
    except ValueError:
        return None
    kinds = {quantity.unit for quantity in parsed if quantity.value}
    if len(kinds) != 1:
        return None
    unit, factor = _UNITS.get(kind := kinds.pop(), (kind, 1))
    return np.array([quantity.value for quantity in parsed]) * factor, unit


def _draw_factor(column: Any, table: pd.DataFrame, factor: str) -> None:
    rows, name = table.dropna(subset=factor), factor.removeprefix("topology.").removeprefix("flows.")
    colours = [Cause(cause).colour for cause in rows["cause"]]
    if numbers := _as_numbers(rows[factor]):
        places, unit = numbers
        column[-1].set_xlabel(f"{name}, {unit}" if unit else name)
        if places.min() > 0 and places.max() > 20 * places.min():
            column[-1].set_xscale("log")
            plain_log_ticks(column[-1].xaxis)
    else:
        codes, words = pd.factorize(rows[factor])
        turn, crowd = rows.groupby(factor).cumcount(), rows.groupby(factor)[factor].transform("size")
        places = codes + 0.6 * ((turn + 0.5) / crowd - 0.5)
        slant = (
            {"rotation": 30, "ha": "right"}
            if sum(map(len, words)) * column[0].get_gridspec().ncols > 70
            else {}
        )
        column[-1].set_xticks(range(len(words)), words, **slant)
        column[-1].set(xlabel=name, xlim=(-0.6, len(words) - 0.4))
    for axes, (measure, (_, scale)) in zip(column, _MEASURES.items(), strict=True):
        values = rows[measure] * scale
        if not numbers and len(rows) == len(words):
            axes.bar_label(axes.bar(places, values, 0.6, color=colours), fmt="%.3g", size=8.5, padding=2)
        else:
            axes.scatter(
                places, values, s=26 if len(rows) < 100 else 9, color=colours, linewidths=0, clip_on=False
            )


@styled()
def draw_rows(rows: Iterable[dict[str, Any]], by: str | None = None) -> Figure:
    table = pd.DataFrame(rows).fillna({"cause": Cause.UNKNOWN.value})
    factors = _factors(table, by)
    figure, grid = subplots(
        len(_MEASURES), len(factors), size=(10, 6), sharex="col", sharey="row", squeeze=False
    )
    for column, factor in zip(grid.T, factors, strict=True):
        _draw_factor(column, table, factor)
    for axes, (measure, (title, scale)) in zip(grid[:, 0], _MEASURES.items(), strict=True):
        axes.set(ylabel=title, ylim=(0, 1.2 * np.nan_to_num(table[measure].max()) * scale or 1))
    causes = [cause for cause in Cause if cause.value in set(table["cause"])]
    handles = [Patch(color=cause.colour, label=cause_label(cause)) for cause in causes]
    figure.legend(handles=handles, loc="outside upper center", ncols=4, title="true cause")
    return figure


def draw_sweep(dataset: str | PathLike[str], by: str | None = None) -> Figure:
    """Compare the first flow of each run. `by` names one varied setting, such as `rtt`."""
    rows = [sweep_row(run) for run in measure_runs(dataset)]
    if not rows:
        raise InputError("holds no finished run", dataset)
    return draw_rows(rows, by)
