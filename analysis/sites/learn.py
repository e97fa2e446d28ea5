"""One tree from many sites, from the first greeting to the finished model."""

import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from hashlib import blake2b
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from ...core import InputError, TcplabError
from ...core.errors import suggest
from .agreement import agree_on_bins, take_census
from .bins import MAX_BINS
from .census import Member
from .channel import Channel
from .impurity import Criterion
from .network import InProcess, Layout, Network, balanced, hierarchy
from .result import SiteRows, SitesTree, as_model
from .rows import read_rows
from .search import Search
from .state import State
from .wire import Kind, bins_to_plain, deflate, from_varints, pack, unpack

MAX_DEPTH = 30


@dataclass(frozen=True)
class Settings:
    max_depth: int = 5
    min_gain: float = 0.01
    criterion: Criterion = Criterion.GINI
    bins: int = 32

    def __post_init__(self) -> None:
        if not 0 <= self.max_depth <= MAX_DEPTH:
            raise InputError(f"the maximum depth must be from 0 to {MAX_DEPTH}, not {self.max_depth}")
        if not 0 <= self.min_gain < math.inf:
            raise InputError(f"the minimum gain must be a number from 0 up, not {self.min_gain}")
        if not 2 <= self.bins <= MAX_BINS:
            raise InputError(f"the number of bins must be from 2 to {MAX_BINS}, not {self.bins}")


def learn_across_sites(
    sites: Sequence[str | PathLike[str]] | Sequence[pd.DataFrame],
    *,
    fan_out: int = 4,
    layout: Layout | None = None,
    max_depth: int = Settings.max_depth,
    min_gain: float = Settings.min_gain,
    criterion: str = Settings.criterion,
    bins: int = Settings.bins,
    cluster: str | None = None,
    update: State | str | PathLike[str] | None = None,
) -> SitesTree:
    """Learn the tree that the pooled rows of all `sites` would give, without pooling them.

    Files are read by the workers of the Dask `cluster` at that address, or of a local one. DataFrames stay in
    this process, and exchange the same messages. `layout` replaces the even hierarchy that `fan_out` gives.
    `update` is an earlier result's `state`, or the folder in which that result was saved.
    """
    settings = Settings(max_depth, min_gain, _criterion(criterion), bins)
    if fan_out < 2:
        raise InputError(f"the fan-out must be at least 2, not {fan_out}")
    earlier = (
        update if update is None or isinstance(update, State) else State.load(Path(update) / "state.json")
    )
    with _connect(sites, cluster) as network:
        count = len(network.names)
        root = hierarchy(balanced(count, fan_out) if layout is None else layout, count)
        return learn(Channel(network, root), settings, earlier)


def _criterion(name: str) -> Criterion:
    spelled = name.strip().lower().replace("_", "-").replace(" ", "-")
    try:
        return Criterion("entropy" if spelled in ("information-gain", "info-gain", "gain") else spelled)
    except ValueError:
        raise InputError(f"unknown criterion '{name}'; {suggest(name, map(str, Criterion))}") from None


def _connect(
    sites: Sequence[str | PathLike[str]] | Sequence[pd.DataFrame], cluster: str | None
) -> AbstractContextManager[Network]:
    if isinstance(sites, str | PathLike | pd.DataFrame) or not sites:
        raise InputError("give a list with one file or one DataFrame for each site")
    files = [Path(site) for site in sites if not isinstance(site, pd.DataFrame)]
    frames = [site for site in sites if isinstance(site, pd.DataFrame)]
    if frames and (files or cluster):
        raise InputError("DataFrames stay in this process, so they go with neither files nor a cluster")
    if frames:
        return nullcontext(InProcess([read_rows(frame) for frame in frames]))
    from .cluster import connect

    return connect(files, cluster)


def learn(channel: Channel, settings: Settings, earlier: State | None = None) -> SitesTree:
    census, members = take_census(channel)
    names, rows = channel.network.names, sum(census.classes.values())
    described = [settings.criterion, settings.bins, census.headers, sorted(census.classes), census.columns]
    basis = blake2b(pack(described), digest_size=16).hexdigest()
    restart = _why_not_update(channel, earlier, basis, members) if earlier else None
    if restart:
        earlier, channel.old_rows = None, {}
    bins = earlier.bins if earlier else agree_on_bins(channel, census, settings.bins)
    channel.bins_message = bytes([Kind.BINS]) + deflate(
        [list(Criterion).index(settings.criterion), *bins_to_plain(bins)]
    )

    search = Search(channel, bins, settings.criterion, settings.min_gain)
    counts = np.array([census.classes[name] for name in bins.classes])
    tree = search.grow(counts, settings.max_depth, earlier.nodes if earlier else {})

    # A model reads one column at least, even if its tree is a single leaf.
    used = sorted({int(bins.owner[split]) for split in channel.splits.values()}) or [0]
    speaker = min(site for site, member in members.items() if member.rows)
    titles = dict(zip(used, unpack(channel.ask(Kind.NAMES, used, [speaker])), strict=True))
    extra = {}
    if search.memory and not earlier:
        sizes = from_varints(channel.ask(Kind.SIZES, list(search.memory))).tolist()
        extra = dict(zip(channel.root.sites, sizes, strict=True))
    row_bytes = {site: member.rows * (int(bins.usable.sum()) + 1) for site, member in members.items()}
    kept = {names[site]: (member.rows, member.digest) for site, member in members.items()}
    metadata = {"name": "tree across sites", "criterion": str(settings.criterion), "rows": rows}
    return SitesTree(
        model=as_model(tree, bins, titles, metadata),
        criterion=settings.criterion,
        sites=[SiteRows(name, members[site].rows, members[site].left_out) for site, name in enumerate(names)],
        idle_workers=channel.network.idle,
        levels=channel.traffic(search.least_tables, extra, row_bytes),
        tables_fetched=search.tables_fetched,
        retries=channel.retries,
        not_updated=restart,
        state=State(basis, bins, earlier.rows_binned if earlier else rows, kept, search.memory),
    )


def _why_not_update(
    channel: Channel, earlier: State, basis: str, members: Mapping[int, Member]
) -> str | None:
    """Check that rows were only added, and tell the channel where."""
    names = channel.network.names
    if gone := sorted(earlier.sites.keys() - set(names)):
        raise TcplabError(
            f"the earlier tree has the rows of {', '.join(gone)}; name that site too, or start afresh"
        )
    if basis != earlier.basis:
        return "the criterion, the number of bins, the columns, or their classes or values have changed"
    if sum(member.rows for member in members.values()) > 2 * earlier.rows_binned:
        return "the rows have more than doubled since the bins were chosen"
    for site, member in members.items():
        rows, digest = earlier.sites.get(names[site], (0, None))
        grown = member.rows > rows
        now = unpack(channel.ask(Kind.SINCE, rows, [site])) if grown and rows else member.digest
        if rows and now != digest:
            return f"earlier rows of {names[site]} have changed"
        if grown:
            channel.old_rows[site] = rows
    return None
