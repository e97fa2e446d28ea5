"""One tree across sites: its bytes beside those of all tables, on synthetic and on recorded data."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ... import labeling
from ...analysis.sites.learn import learn_across_sites
from ...analysis.sites.result import SitesTree
from ...analysis.sites.search import RISK
from ...analysis.sites.synthetic import snp_sites
from ...core import InputError
from ._measuring import TCPLAB, Measurement, timed

SITES = 16
# The paper's figures: the cases that belong to each, with their place on its axis as the group.
_PANELS = {
    "level of a binary hierarchy": {"": r"level (\d+) "},
    "rows at each site": {"": r"([\d,]+) rows a site"},
    "noise in %": {"outliers": r"(\d+)% outliers", "white noise": r"(\d+)% white noise"},
}


def compare(case: str, counted: Mapping[str, int]) -> Measurement:
    protocol, tables = counted["protocol"], counted["all_tables"]
    target, met = f"at most {1 + RISK} times all tables", protocol <= (1 + RISK) * tables
    return Measurement(case, protocol, "B", "all tables", tables, tables / protocol, None, target, met)


def learn(sites: Sequence[pd.DataFrame], **options: Any) -> SitesTree:
    return learn_across_sites(sites, max_depth=3, **options)


def run(folder: Path, scale: float) -> Iterator[Measurement]:
    rows = max(10, int(1000 * scale))
    sites, _ = snp_sites(SITES, rows)
    yield from papers_case(sites, folder, has_target=scale == 1)
    for level in learn(sites, fan_out=2).levels:
        yield compare(f"level {level.level} of a binary hierarchy", level._asdict())
    for size in (max(1, rows // 20), rows // 5, rows // 2, rows, rows * 4):
        yield compare(f"{size:,} rows a site", learn(snp_sites(SITES, size)[0]).bytes)
    for share in (0.0, 0.05, 0.1, 0.2):
        yield compare(f"{share:.0%} outliers", learn(snp_sites(SITES, rows, outliers=share)[0]).bytes)
    for share in (0.0, 0.05, 0.1, 0.2):
        noisy, _ = snp_sites(SITES, rows, outliers=0, white_noise=share)
        yield compare(f"{share:.0%} white noise", learn(noisy).bytes)
    pooled = pd.concat(sites).sort_values("label", kind="stable")
    by_class = [pooled[first : first + rows] for first in range(0, len(pooled), rows)]
    yield compare("sites sorted by class", learn(by_class).bytes)
    yield from updates(sites)
    yield from on_dataset("reference")


def papers_case(sites: Sequence[pd.DataFrame], folder: Path, has_target: bool) -> Iterator[Measurement]:
    files = [folder / f"site{index}.csv" for index in range(len(sites))]
    for rows, file in zip(sites, files, strict=True):
        rows.to_csv(file, index=False)
    seconds, memory = timed([*TCPLAB, "sites", *files, "--max-depth", "3"])
    time = Measurement("the paper's case, from CSV files", seconds, "s", memory_mb=memory)
    yield replace(time, target="60 s", met=seconds <= 60) if has_target else time
    result = learn(sites)
    traffic = compare("the paper's case", result.bytes)
    yield replace(traffic, target="99% fewer", met=result.saving >= 0.99) if has_target else traffic


def updates(sites: Sequence[pd.DataFrame]) -> Iterator[Measurement]:
    fresh = learn(sites).bytes["protocol"]
    for growing, which in ((1, "one site"), (len(sites), "every site")):
        earlier = learn([*(rows[: len(rows) * 9 // 10] for rows in sites[:growing]), *sites[growing:]])
        updated = learn(sites, update=earlier.state).bytes["protocol"]
        case = f"update with the last tenth of {which}"
        yield Measurement(
            case, updated, "B", "fresh start", fresh, fresh / updated, None, "fewer", updated < fresh
        )


def on_dataset(dataset: str) -> Iterator[Measurement]:
    """With the command's default settings."""
    try:
        rows = labeling.load_dataset(dataset)
    except InputError as error:
        yield Measurement(f"{dataset} dataset: skipped, as it cannot be read ({error})", math.nan, "B")
        return
    # A site records whole runs.
    runs, names = pd.factorize(rows["run"])
    at_random = np.random.default_rng(0).permutation(len(names))[runs] % SITES
    for how, owner in (("at random", at_random), ("by scenario", pd.factorize(rows["scenario"])[0])):
        sites = [rows[owner == site] for site in np.unique(owner)]
        counted = learn_across_sites(sites).bytes
        traffic = compare(f"{dataset} dataset, {len(sites)} sites {how}", counted)
        yield traffic
        raw, ratio = counted["raw_rows"], counted["raw_rows"] / counted["protocol"]
        yield replace(traffic, peer="raw rows", peer_value=raw, ratio=ratio, target=None, met=None)


def draw(rows: Sequence[Mapping[str, Any]]) -> Any:
    from ...analysis.pages.figures import plain_log_ticks, styled, subplots

    with styled():
        figure, panels = subplots(1, len(_PANELS), size=(9.5, 3))
        for axes, (title, series) in zip(panels, _PANELS.items(), strict=True):
            for name, pattern in series.items():
                points = [
                    (int(found[1].replace(",", "")), 100 / row["ratio"])
                    for row in rows
                    if (found := re.match(pattern, row["case"]))
                ]
                places, shares = zip(*points, strict=True)
                axes.plot(places, shares, "o-", label=name)
            if title.startswith("rows"):
                axes.set(xscale="log", yscale="log", yticks=(0.5, 1, 2, 5, 10, 20, 50, 100))
                plain_log_ticks(axes.xaxis)
                plain_log_ticks(axes.yaxis)
            else:
                axes.set_ylim(0, 1.15 * axes.get_ylim()[1])
            axes.set(xlabel=title, xticks=places)
        panels[0].set_ylabel("bytes, in % of all tables")
        panels[-1].legend()
    return figure
