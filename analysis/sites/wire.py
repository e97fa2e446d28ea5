"""The messages. Every byte that the reports count is made here.

A request starts with its kind. The two kinds that grow the tree are lists of varints, as are their replies.
The others, which any method needs to set up and finish, continue in MessagePack.
"""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import groupby, islice
from typing import Any, NamedTuple

import msgpack
import numpy as np
from numpy.typing import ArrayLike, NDArray

from .bins import Attribute, Bins
from .impurity import Counts

BOUND_STEPS = 8
"""Bounds travel as whole eighths of a row, rounded down, so that hubs add them without error."""

SHORT_LIST = 4
"""How many attributes the first, cheapest bounds name at most."""

Mask = NDArray[np.bool_]


class Kind(IntEnum):
    BOUNDS = 0
    TABLES = 1
    HELLO = 2
    SKETCHES = 3
    BINS = 4
    SINCE = 5
    NAMES = 6
    SIZES = 7


def varint_lengths(numbers: ArrayLike) -> Counts:
    return np.searchsorted(1 << np.arange(7, 63, 7), np.asarray(numbers, dtype=np.int64), side="right") + 1


def to_varints(numbers: ArrayLike) -> bytes:
    """Seven bits to a byte, the lowest first; the eighth says that more follow."""
    values = np.asarray(numbers, dtype=np.int64).ravel()
    lengths = varint_lengths(values)
    ends = np.cumsum(lengths)
    place = np.arange(lengths.sum()) - np.repeat(ends - lengths, lengths)
    encoded = (np.repeat(values, lengths) >> (7 * place)).astype(np.uint8) | 128
    encoded[ends - 1] &= 127
    return bytes(encoded)


def from_varints(message: bytes) -> Counts:
    encoded = np.frombuffer(message, dtype=np.uint8)
    ends = np.flatnonzero(encoded < 128) + 1
    lengths = np.diff(ends, prepend=0)
    place = np.arange(len(encoded)) - np.repeat(ends - lengths, lengths)
    return np.add.reduceat((encoded & 127).astype(np.int64) << (7 * place), ends - lengths)


def pack(content: object, kind: Kind | None = None) -> bytes:
    return (b"" if kind is None else bytes([kind])) + bytes(msgpack.packb(content))


def unpack(message: bytes) -> Any:
    return msgpack.unpackb(message)


def deflate(content: object) -> bytes:
    """For sketches and bins, which would otherwise outweigh the tree on a few hundred rows a site."""
    return zlib.compress(pack(content), wbits=-15)


def inflate(message: bytes) -> Any:
    return unpack(zlib.decompress(message, wbits=-15))


def to_runs(items: Iterable[Any]) -> list[tuple[int, Any]]:
    """A thousand attributes of one shape then cost no more than one."""
    return [(len(list(run)), item) for item, run in groupby(items)]


def from_runs(runs: Iterable[Sequence[Any]]) -> list[Any]:
    return [item for count, item in runs for _ in range(count)]


def bins_to_plain(bins: Bins) -> list[Any]:
    # Thresholds have few digits, so they are shorter as text.
    shapes = ((each.categories or " ".join(map(repr, each.cuts)), each.missing) for each in bins.attributes)
    return [bins.classes, to_runs(shapes)]


def bins_from_plain(classes: list[str], runs: list[Any]) -> Bins:
    attributes = [
        Attribute(cuts=tuple(map(float, shape.split())), missing=missing)
        if isinstance(shape, str)
        else Attribute(categories=tuple(shape), missing=missing)
        for shape, missing in from_runs(runs)
    ]
    return Bins(classes, attributes)


class Selection(NamedTuple):
    """Some attributes or classes: those listed, or all others if that list is the shorter."""

    listed: Counts
    inverted: bool

    @classmethod
    def of(cls, chosen: Mask, possible: Mask) -> "Selection":
        options = cls(np.flatnonzero(chosen), False), cls(np.flatnonzero(possible & ~chosen), True)
        return min(options, key=lambda option: varint_lengths(option.numbers()).sum())

    def mask(self, possible: Mask) -> Mask:
        chosen = possible & self.inverted
        chosen[self.listed] = not self.inverted
        return chosen

    def numbers(self) -> list[int]:
        return [2 * len(self.listed) + self.inverted, *np.diff(self.listed, prepend=0).tolist()]

    @classmethod
    def read(cls, numbers: Iterator[int]) -> "Selection":
        count, inverted = divmod(next(numbers), 2)
        return cls(np.cumsum(list(islice(numbers, count)), dtype=np.int64), bool(inverted))


class AskBounds(NamedTuple):
    node: int
    """The root is 1, and the children of node k are 2k and 2k + 1."""
    listed: int
    """How many attributes the reply may name."""

    def numbers(self) -> list[int]:
        return [self.node, self.listed]


class AskTables(NamedTuple):
    node: int
    attributes: Selection
    classes: Selection

    def numbers(self) -> list[int]:
        return [self.node, *self.attributes.numbers(), *self.classes.numbers()]


class Query(NamedTuple):
    """A request about tree nodes. It also announces the splits that its readers have not heard of."""

    bounds: Sequence[AskBounds] = ()
    tables: Sequence[AskTables] = ()
    new_rows_only: bool = False
    splits: Mapping[int, int] = {}

    def encode(self) -> bytes:
        numbers = [Kind.BOUNDS if self.bounds else Kind.TABLES, 2 * len(self.splits) + self.new_rows_only]
        numbers += [number for split in self.splits.items() for number in split]
        return to_varints(
            numbers + [number for ask in self.bounds or self.tables for number in ask.numbers()]
        )

    @classmethod
    def decode(cls, message: bytes) -> "Query":
        numbers = iter(from_varints(message).tolist())
        kind, (count, new_rows_only) = next(numbers), divmod(next(numbers), 2)
        splits = {next(numbers): next(numbers) for _ in range(count)}
        if kind == Kind.BOUNDS:
            return cls([AskBounds(node, next(numbers)) for node in numbers], (), bool(new_rows_only), splits)
        asks = [AskTables(node, Selection.read(numbers), Selection.read(numbers)) for node in numbers]
        return cls((), asks, bool(new_rows_only), splits)


class Bounds(NamedTuple):
    """The least impurity that each attribute can leave: `floor`, less a `lead` for the few promising ones."""

    floor: int
    attributes: Counts
    leads: Counts

    def shortened(self, listed: int) -> "Bounds":
        """Name at most `listed` attributes, and lower the floor to cover the others."""
        drop = int(np.sort(self.leads)[-listed - 1]) if len(self.leads) > listed else 0
        if listed <= SHORT_LIST:
            # Attributes that trail the leader this far are not worth their bytes.
            drop = max(drop, int(self.leads[self.leads <= self.leads.max(initial=0) // 8].max(initial=0)))
        kept = self.leads > drop
        return Bounds(self.floor - drop, self.attributes[kept], self.leads[kept] - drop)


def encode_bounds(replies: Iterable[Bounds]) -> bytes:
    parts = [([floor, len(named)], np.diff(named, prepend=0), leads) for floor, named, leads in replies]
    return to_varints(np.concatenate([piece for part in parts for piece in part]))


def decode_bounds(message: bytes) -> Iterator[Bounds]:
    numbers = from_varints(message)
    while len(numbers):
        floor, count = numbers[:2].tolist()
        yield Bounds(floor, np.cumsum(numbers[2 : 2 + count]), numbers[2 + count : 2 + 2 * count])
        numbers = numbers[2 + 2 * count :]
