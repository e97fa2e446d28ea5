"""Grow the tree a level at a time, asking for bounds and tables until each node's best split is proven."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .bins import Bins
from .channel import Channel
from .evidence import Evidence, Memory
from .impurity import Counts, Criterion
from .wire import (
    BOUND_STEPS,
    SHORT_LIST,
    AskBounds,
    AskTables,
    Mask,
    Query,
    Selection,
    decode_bounds,
    from_varints,
    varint_lengths,
)

RISK = 0.15
"""The most that the protocol may cost beyond all tables, as a share of them."""
# A node's first fetch is of its most promising table, the second of three more, and the third of the rest.
_BATCHES = (1, 3)
_BYTES_PER_BOUND = 2

Wanted = Sequence[tuple[Evidence, Mask]]


@dataclass(frozen=True)
class Grown:
    counts: Counts
    split: int | None = None


class Search:
    def __init__(self, channel: Channel, bins: Bins, criterion: Criterion, min_gain: float) -> None:
        self.channel, self.bins, self.criterion, self.min_gain = channel, bins, criterion, min_gain
        self.memory: dict[int, Memory] = {}
        self.least_tables = 0
        """The bytes on one link of asking for all tables and sending them, at one byte a count."""
        self.tables_fetched = 0
        self._spent = 0
        self._parents: dict[int, Evidence] = {}
        self._index_bytes = int(varint_lengths(len(bins.attributes)))

    def grow(self, counts: Counts, max_depth: int, earlier: Mapping[int, Memory]) -> dict[int, Grown]:
        """All nodes by number. `earlier` is the memory of a tree on fewer rows, or empty."""
        tree = {1: Grown(counts)}
        frontier, same_rows = [1], {1} & earlier.keys()
        for _ in range(max_depth if self.bins.usable.any() else 0):
            mixed = [node for node in frontier if np.count_nonzero(tree[node].counts) > 1]
            if not mixed:
                break
            level = [
                Evidence(node, tree[node].counts, self.bins, self.criterion, self.min_gain) for node in mixed
            ]
            everything = [(evidence, self.bins.usable) for evidence in level]
            self.least_tables += self._price(everything)
            self._resume([evidence for evidence in level if evidence.node in same_rows], earlier)
            self._settle(level)
            frontier, self._parents = [], {evidence.node: evidence for evidence in level}
            for node, evidence in self._parents.items():
                self.memory[node] = evidence.memory()
                if (split := self.memory[node].split) is None:
                    continue
                left = self.bins.left_counts(evidence.table, np.array([split]))[0]
                tree[node] = Grown(evidence.counts, split)
                tree[2 * node], tree[2 * node + 1] = Grown(left), Grown(evidence.counts - left)
                frontier += [2 * node, 2 * node + 1]
                self.channel.splits[node] = split
                if node in same_rows and earlier[node].split == split:
                    same_rows |= {2 * node, 2 * node + 1} & earlier.keys()
        return tree

    def _resume(self, level: Sequence[Evidence], earlier: Mapping[int, Memory]) -> None:
        """Start from the last tree's evidence, and ask only about the rows that are new."""
        asks = []
        for evidence in level:
            memory = earlier[evidence.node]
            evidence.recall(memory)
            evidence.listed = self._more_listed(evidence)
            if not self.channel.old_rows:
                evidence.learn(memory.known, memory.table)
            elif not evidence.old_bounds_suffice():
                asks.append((evidence, evidence.listed))
        if asks:
            self._ask_bounds(asks, new_rows_only=True)

    def _settle(self, level: Sequence[Evidence]) -> None:
        """Every step but the last is a bet that it will rule tables out.

        A bet is made only if, after losing it, all undecided tables could still be fetched within the budget.
        """
        while undecided := [(each, mask) for each in level if (mask := each.undecided()).any()]:
            spare = (1 + RISK) * self.least_tables - self._spent - self._price(undecided)
            asks = [
                (each, self._more_listed(each)) for each, mask in undecided if self._wants_bounds(each, mask)
            ]
            batches = [(each, self._batch(each, mask)) for each, mask in undecided]
            # Fetched attributes may have to be listed again, as exceptions in the last request.
            relisting = sum(2 + self._index_bytes * int(mask.sum()) for _, mask in batches)
            if asks and self._bounds_price(asks) <= spare:
                self._ask_bounds(asks, new_rows_only=False)
            elif len(self._tables_query(batches).encode()) + relisting <= spare:
                self._fetch(batches)
            else:
                self._fetch(undecided)

    def _more_listed(self, evidence: Evidence) -> int:
        # Where tables are large, a longer list is cheap beside a single table that it rules out.
        first = max(SHORT_LIST, evidence.cells(self.bins.usable) // (8 * int(self.bins.usable.sum())))
        return min(4 * evidence.listed or first, int(self.bins.usable.sum()))

    def _wants_bounds(self, evidence: Evidence, undecided: Mask) -> bool:
        if not evidence.listed:
            return True
        listed, unseen = self._more_listed(evidence), undecided & ~evidence.stale
        cheaper = 4 * _BYTES_PER_BOUND * listed <= evidence.cells(unseen)
        promising = evidence.bounds_help and evidence.fetches > 0 and unseen.sum() > evidence.listed
        return bool(cheaper and promising)

    def _batch(self, evidence: Evidence, undecided: Mask) -> Mask:
        if evidence.fetches >= len(_BATCHES) or not evidence.bounds_help:
            return undecided
        order = np.argsort(np.where(undecided, evidence.least, np.inf), kind="stable")
        batch = np.zeros_like(undecided)
        batch[order[: _BATCHES[evidence.fetches]]] = True
        return batch & undecided

    def _bounds_price(self, asks: Sequence[tuple[Evidence, int]]) -> int:
        """The most that this request and its reply can take on one link."""
        price = len(Query([AskBounds(evidence.node, listed) for evidence, listed in asks]).encode())
        for evidence, listed in asks:
            number = int(varint_lengths(int(evidence.before * BOUND_STEPS) + 1))
            price += (1 + listed) * (number + self._index_bytes)
        return price

    def _ask_bounds(self, asks: Sequence[tuple[Evidence, int]], new_rows_only: bool) -> None:
        if not new_rows_only:
            self._spent += self._bounds_price(asks)
        query = Query([AskBounds(evidence.node, listed) for evidence, listed in asks], (), new_rows_only)
        for (evidence, listed), bounds in zip(asks, decode_bounds(self.channel.query(query)), strict=True):
            evidence.listed = listed
            evidence.tighten(bounds, new_rows_only)

    def _tables_query(self, wanted: Wanted, new_rows_only: bool = False) -> Query:
        classes = np.ones(len(self.bins.classes), dtype=bool)
        asks = [
            AskTables(each.node, Selection.of(mask, self.bins.usable), Selection.of(each.counts > 0, classes))
            for each, mask in wanted
        ]
        return Query((), asks, new_rows_only)

    def _price(self, wanted: Wanted) -> int:
        return len(self._tables_query(wanted).encode()) + sum(each.cells(mask) for each, mask in wanted)

    def _fetch(self, wanted: Wanted) -> None:
        """Get the tables that are wanted. Where its parent's and its sibling's are known, one follows."""
        asked = {evidence.node: mask for evidence, mask in wanted}
        level = {evidence.node: evidence for evidence, _ in wanted}
        derived = []
        # Larger counts take more bytes, so the larger sibling is the one that is derived.
        for evidence, mask in sorted(wanted, key=lambda pair: -pair[0].rows):
            evidence.fetches += 1
            if sibling := level.get(evidence.node ^ 1):
                parent = self._parents[evidence.node // 2]
                follows = mask & parent.known & (sibling.known | asked[sibling.node])
                asked[evidence.node] = mask & ~follows
                derived.append((evidence, follows, parent, sibling))
        self._receive([(each, asked[node] & each.stale) for node, each in level.items()], new_rows_only=True)
        self._receive(
            [(each, asked[node] & ~each.known) for node, each in level.items()], new_rows_only=False
        )
        for evidence, follows, parent, sibling in derived:
            rows = self.bins.rows_of(follows)
            evidence.learn(follows, parent.table[rows] - sibling.table[rows])

    def _receive(self, wanted: Wanted, new_rows_only: bool) -> None:
        if not (wanted := [(evidence, mask) for evidence, mask in wanted if mask.any()]):
            return
        if not new_rows_only:
            self._spent += self._price(wanted)
        cells = from_varints(self.channel.query(self._tables_query(wanted, new_rows_only)))
        for evidence, mask in wanted:
            table = evidence.table[self.bins.rows_of(mask)] * new_rows_only
            own, cells = np.split(cells, [evidence.cells(mask)])
            table[:, evidence.counts > 0] += own.reshape(len(table), -1)
            evidence.learn(mask, table)
            self.tables_fetched += int(mask.sum())
