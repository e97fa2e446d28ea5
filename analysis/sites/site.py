"""A site holds rows and answers requests about them. Nothing else ever sees a row."""

from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import wire
from .bins import MAX_BINS, Bins
from .census import FEW_NUMBERS, Census, Column, Member
from .impurity import Counts, Criterion, impurity
from .rows import Rows
from .sketch import sketch_of
from .wire import BOUND_STEPS, AskTables, Bounds, Kind, Mask, Query

# Counting this many cells at a time keeps the temporary arrays in the processor's cache.
_CELLS_AT_ONCE = 1 << 17


class Survey(NamedTuple):
    bounds: Bounds
    extra_bytes: int
    """What all tables take beyond one byte for each count."""


class Site:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.old_rows = 0

    def answer(self, request: bytes) -> bytes:
        if request[0] in (Kind.BOUNDS, Kind.TABLES):
            return self._answer_query(Query.decode(request))
        if request[0] == Kind.HELLO:
            return self._census().encode()
        content = (wire.inflate if request[0] == Kind.BINS else wire.unpack)(request[1:])
        match request[0]:
            case Kind.SKETCHES:
                limit, runs = content
                wanted = np.flatnonzero(wire.from_runs(runs))
                return wire.deflate([sketch_of(self.rows.columns[index], limit).packed() for index in wanted])
            case Kind.BINS:
                self._adopt(wire.bins_from_plain(*content[1:]), list(Criterion)[content[0]])
                return b""
            case Kind.SINCE:
                self.old_rows = content
                return wire.pack(self._digest(content))
            case Kind.NAMES:
                return wire.pack(self.rows.keys if content is None else [self.rows.names[i] for i in content])
            case _:
                return wire.to_varints(sum(self._survey(node, False).extra_bytes for node in content))

    def _census(self) -> Census:
        rows = self.rows
        member = Member(len(rows.labels), self._digest(len(rows.labels)), rows.left_out)
        if not member.rows:
            return Census([member], [], {}, [])
        classes = {str(name): int(count) for name, count in pd.Series(rows.labels).value_counts().items()}
        header = blake2b(wire.pack(rows.keys), digest_size=6).digest()
        return Census([member], [header], classes, [_describe(column) for column in rows.columns])

    def _digest(self, count: int) -> bytes:
        digest = blake2b(digest_size=6)
        for column in (self.rows.labels, *self.rows.columns) if count else ():
            digest.update(
                wire.pack(column[:count].tolist()) if column.dtype == object else column[:count].tobytes()
            )
        return digest.digest()

    def _adopt(self, bins: Bins, criterion: Criterion) -> None:
        self.bins, self.criterion = bins, criterion
        self.labels = pd.Index(bins.classes).get_indexer(pd.Index(self.rows.labels))
        self.codes = np.zeros((len(bins.attributes), len(self.labels)), dtype=np.uint8)
        for index in np.flatnonzero(bins.usable) if len(self.labels) else ():
            attribute, column = bins.attributes[index], self.rows.columns[index]
            if attribute.categories:
                codes = pd.Index(attribute.categories, dtype=object).get_indexer(
                    pd.Index(column, dtype=object)
                )
            else:
                codes = np.searchsorted(attribute.cuts, column)
            self.codes[index] = np.where(pd.isna(column), attribute.bins - 1, codes)
        self.splits: dict[int, int] = {}
        self.members = {1: np.arange(len(self.labels))}
        self.surveys: dict[tuple[int, bool], Survey] = {}

    def _answer_query(self, query: Query) -> bytes:
        self.splits.update(query.splits)
        if query.bounds:
            new = query.new_rows_only
            return wire.encode_bounds(
                self._survey(node, new).bounds.shortened(listed) for node, listed in query.bounds
            )
        return b"".join(self._tables(ask, query.new_rows_only) for ask in query.tables)

    def _tables(self, ask: AskTables, new_rows_only: bool) -> bytes:
        table = self._count(self._members(ask.node, new_rows_only), ask.attributes.mask(self.bins.usable))
        return wire.to_varints(table[:, ask.classes.mask(np.ones(table.shape[1], dtype=bool))])

    def _members(self, node: int, new_rows_only: bool = False) -> Counts:
        if node not in self.members:
            above, split = self._members(node // 2), self.splits[node // 2]
            left = self.bins.bins_going_left(split)[self.codes[self.bins.owner[split], above]]
            self.members[node & ~1], self.members[node | 1] = above[left], above[~left]
        members = self.members[node]
        return members[members >= self.old_rows] if new_rows_only else members

    def _count(self, members: Counts, chosen: Mask) -> Counts:
        """The tables of the chosen attributes, end to end."""
        classes, attributes = len(self.bins.classes), np.flatnonzero(chosen)
        labels, tables = self.labels[members], []
        step = max(1, _CELLS_AT_ONCE // max(1, len(members)))
        for first in range(0, len(attributes), step):
            batch = attributes[first : first + step]
            sizes = self.bins.sizes[batch]
            cells = self.codes[batch].take(members, axis=1) + (np.cumsum(sizes) - sizes)[:, None]
            cells *= classes
            cells += labels
            tables.append(np.bincount(cells.ravel(), minlength=sizes.sum() * classes))
        return np.concatenate(tables).reshape(-1, classes)

    def _survey(self, node: int, new_rows_only: bool) -> Survey:
        """Look at all of a node's tables once."""
        if (node, new_rows_only) not in self.surveys:
            bins, members = self.bins, self._members(node, new_rows_only)
            counts = np.bincount(self.labels[members], minlength=len(bins.classes))
            attributes, present = np.flatnonzero(bins.usable), counts > 0
            table = self._count(members, bins.usable)[:, present]
            after = bins.impurities(table, counts[present], np.arange(len(bins.owner)), self.criterion)
            least = np.minimum.reduceat(after, np.searchsorted(bins.owner, attributes))
            steps = np.floor(np.maximum(least, 0) * BOUND_STEPS).astype(np.int64)
            floor = int(impurity(counts, self.criterion) * BOUND_STEPS)
            bounds = Bounds(floor, attributes[steps < floor], floor - steps[steps < floor])
            self.surveys[node, new_rows_only] = Survey(bounds, int((wire.varint_lengths(table) - 1).sum()))
        return self.surveys[node, new_rows_only]


def _describe(column: NDArray[np.generic]) -> Column:
    missing = pd.isna(column)
    values = pd.unique(column[~missing])
    if column.dtype == object:
        # Too many texts are names of single rows, which must stay here. The root needs only their number.
        texts = sorted(values) if len(values) <= MAX_BINS else [str(index) for index in range(MAX_BINS + 1)]
        return Column(texts, bool(missing.any()))
    if len(values) > FEW_NUMBERS:
        return Column(None, bool(missing.any()))
    numbers = sorted(values.tolist())
    return Column([int(x) if x.is_integer() and abs(x) < 2**53 else x for x in numbers], bool(missing.any()))
