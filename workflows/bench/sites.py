"""One tree across sites: its bytes beside those of all tables, on synthetic and on recorded data."""

import math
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
    for size in (max(1, rows // 20), rows // 5, rows * 4):
        yield compare(f"{size:,} rows a site", learn(snp_sites(SITES, size)[0]).bytes)
    for share in (0.0, 0.1, 0.2):
        yield compare(f"{share:.0%} outliers", learn(snp_sites(SITES, rows, outliers=share)[0]).bytes)
    for share in (0.1, 0.2):
        noisy, _ = snp_sites(SITES, rows, outliers=0, white_noise=share)
        yield compare(f"{share:.0%} white noise", learn(noisy).bytes)
    pooled = pd.concat(sites).sort_values("label", kind="stable")
    by_class = [pooled[first : first + rows] for first in range(0, len(pooled), rows)]
    yield compare("sites sorted by class", learn(by_class).bytes)
    yield update(sites)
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


def update(sites: Sequence[pd.DataFrame]) -> Measurement:
    earlier = learn([sites[0][: len(sites[0]) * 9 // 10], *sites[1:]])
    updated, fresh = (learn(sites, update=state).bytes["protocol"] for state in (earlier.state, None))
    case = "update with the last tenth of one site"
    return Measurement(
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
