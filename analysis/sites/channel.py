"""The root's end of the network: it keeps sites informed, repeats interrupted requests, and counts bytes."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ...core import TcplabError
from .network import Interrupted, Link, Network, Parcel, Unit
from .wire import Kind, Query, from_varints, pack

MAX_RETRIES = 5


class Traffic(NamedTuple):
    """Bytes in both directions, on all links of one level."""

    level: int
    links: int
    protocol: int
    all_tables: int
    raw_rows: int
    setup: int
    """The part of both `protocol` and `all_tables` that is spent on bins, chosen splits and names."""


class Channel:
    def __init__(self, network: Network, root: Unit) -> None:
        self.network, self.root = network, root
        self.everyone = frozenset(root.sites)
        self.bins_message = b""
        self.old_rows: dict[int, int] = {}
        """For each site that has gained rows, how many it had."""
        self.splits: dict[int, int] = {}
        self.retries = 0
        self._briefed: set[int] = set()
        self._restarted: set[int] = set()
        self._splits_heard = dict.fromkeys(root.sites, 0)
        self._sent, self._setup = Counter[Link](), Counter[Link]()
        # Each count takes a byte at least. These are the bytes beyond that, of the tables that were sent.
        self._extra_sent = Counter[Link]()

    def ask(self, kind: Kind, content: object, sites: Iterable[int] | None = None) -> bytes:
        """A request that any method would need."""
        request, targets = pack(content, kind), self.everyone if sites is None else frozenset(sites)
        while True:
            if kind == Kind.SIZES and self._briefed != self.everyone:
                self.query(Query())  # tells restarted sites the bins and the splits again
            try:
                return self._send(request, targets, shared=True).reply
            except Interrupted as loss:
                self._forget(loss.restarted)

    def query(self, query: Query) -> bytes:
        targets = frozenset(self.old_rows) if query.new_rows_only else self.everyone
        while True:
            try:
                self._brief(targets)
                heard = min(self._splits_heard[site] for site in targets)
                request = query._replace(splits=dict(list(self.splits.items())[heard:])).encode()
                parcel = self._send(request, targets, shared=False)
                break
            except Interrupted as loss:
                self._forget(loss.restarted)
        self._splits_heard |= dict.fromkeys(targets, len(self.splits))
        self._setup.update(dict.fromkeys(parcel.lengths, len(request) - len(query.encode())))
        if query.tables and not query.new_rows_only:
            cells = len(from_varints(parcel.reply))
            self._extra_sent.update({link: length - cells for link, length in parcel.lengths.items()})
        return parcel.reply

    def _brief(self, sites: frozenset[int]) -> None:
        if uninformed := sites - self._briefed:
            self._send(self.bins_message, uninformed, shared=True)
            # The others heard it when their earlier rows were checked.
            for site in uninformed & self._restarted & self.old_rows.keys():
                self._send(pack(self.old_rows[site], Kind.SINCE), frozenset([site]), shared=True)
            self._briefed |= uninformed

    def _send(self, request: bytes, sites: frozenset[int], shared: bool) -> Parcel:
        # The request counts even if its replies are lost.
        self._sent.update(
            {unit.link: len(request) for unit in self.root.below() if sites.intersection(unit.sites)}
        )
        parcel = self.network.exchange(self.root, request, sites)
        self._sent.update(parcel.lengths)
        if shared:
            self._setup.update({link: len(request) + length for link, length in parcel.lengths.items()})
        return parcel

    def _forget(self, restarted: frozenset[int]) -> None:
        self.retries += 1
        if self.retries > MAX_RETRIES:
            names = ", ".join(self.network.names[site] for site in sorted(restarted)) or "a hub"
            raise TcplabError(f"gave up after {MAX_RETRIES} retries; the last loss was that of {names}")
        self._briefed -= restarted
        self._restarted |= restarted
        self._splits_heard |= dict.fromkeys(restarted, 0)

    def traffic(self, least_tables: int, extra: dict[int, int], row_bytes: dict[int, int]) -> list[Traffic]:
        """The bytes so far, and those of the two alternatives.

        All tables take `least_tables` on every link at one byte a count, and `extra` more at each site. What
        a hub would have made of tables that nobody sent is unknown, so it counts as its largest child's.
        """
        unsent: dict[Link, int] = {}
        levels: dict[int, list[tuple[int, ...]]] = {}
        for unit in self.root.below():
            link = unit.link
            own = max(0, extra.get(link.first_site, 0) - self._extra_sent[link])
            unsent[link] = max((unsent[child.link] for child in unit.children), default=own)
            tables = self._setup[link] + least_tables + self._extra_sent[link] + unsent[link]
            raw = sum(row_bytes[site] for site in unit.sites)
            levels.setdefault(link.level, []).append((1, self._sent[link], tables, raw, self._setup[link]))
        return [
            Traffic(level, *map(sum, zip(*links, strict=True))) for level, links in sorted(levels.items())
        ]
