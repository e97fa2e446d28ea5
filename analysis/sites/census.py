"""What sites say about themselves before bins exist, and how such statements add up."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from .bins import MAX_BINS
from .wire import from_runs, pack, to_runs, unpack

FEW_NUMBERS = 8
"""A numeric column with more distinct values than this is described by a sketch."""


class Column(NamedTuple):
    values: list[Any] | None
    """The distinct numbers or texts, in order; None for many numbers."""
    missing: bool

    @property
    def has_text(self) -> bool:
        return any(isinstance(value, str) for value in self.values or ())

    @property
    def has_numbers(self) -> bool:
        return self.values is None or any(not isinstance(value, str) for value in self.values)


class Member(NamedTuple):
    """One site's rows. The digest shows later on whether they are still the same."""

    rows: int
    digest: bytes
    left_out: int


class Census(NamedTuple):
    members: list[Member]
    headers: list[bytes]
    """A digest for each different set of column names. The names would outweigh the whole protocol."""
    classes: dict[str, int]
    columns: list[Column]

    def encode(self) -> bytes:
        return pack([self.members, self.headers, self.classes, to_runs(self.columns)])

    @classmethod
    def decode(cls, message: bytes) -> "Census":
        members, headers, classes, runs = unpack(message)
        return cls(
            [Member(*each) for each in members], headers, classes, [Column(*c) for c in from_runs(runs)]
        )


def add_up(parts: Sequence[Census]) -> Census:
    members = [member for part in parts for member in part.members]
    headers = sorted({header for part in parts for header in part.headers})
    classes = sum((Counter(part.classes) for part in parts), Counter[str]())
    # A site without rows describes no columns.
    described = [part.columns for part in parts if part.columns and len(headers) == 1]
    return Census(members, headers, dict(classes), [_unite(same) for same in zip(*described, strict=True)])


def _unite(columns: Sequence[Column]) -> Column:
    values = {value for column in columns for value in column.values or ()}
    texts = sorted(value for value in values if isinstance(value, str))
    missing = any(column.missing for column in columns)
    if texts:
        # One number among the texts, or one text too many, is all that the root needs to refuse the column.
        clash = [0] if any(column.has_numbers for column in columns) else []
        return Column([*texts[: MAX_BINS + 1], *clash], missing)
    many = len(values) > FEW_NUMBERS or any(column.values is None for column in columns)
    return Column(None if many else sorted(values), missing)
