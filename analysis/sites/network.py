"""The hierarchy of sites and hubs, and a network that carries messages along it within one process."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

from ...core import InputError
from .hub import combine
from .rows import Rows
from .site import Site

Layout: TypeAlias = int | Sequence["Layout"]
"""Sites by their place in the list, in nested lists: `[[0, 1], [2, [3, 4]]]`."""


class Link(NamedTuple):
    """The link from a site (level 1) or a hub (one more than its highest child) to its parent."""

    level: int
    first_site: int


@dataclass(frozen=True)
class Unit:
    """A site, or a hub and all below it. The topmost hub is the root, whose own link does not exist."""

    link: Link
    sites: tuple[int, ...]
    children: tuple["Unit", ...] = ()

    def toward(self, sites: frozenset[int]) -> list["Unit"]:
        return [child for child in self.children if not sites.isdisjoint(child.sites)]

    def below(self) -> Iterator["Unit"]:
        """Children come before their parents."""
        for child in self.children:
            yield from child.below()
            yield child


def balanced(count: int, fan_out: int) -> Layout:
    units: list[Layout] = list(range(count))
    while len(units) > fan_out:
        groups = [units[first : first + fan_out] for first in range(0, len(units), fan_out)]
        units = [group if len(group) > 1 else group[0] for group in groups]
    return units


def hierarchy(layout: Layout, count: int) -> Unit:
    def build(part: Layout) -> Unit:
        if isinstance(part, int):
            return Unit(Link(1, part), (part,))
        if not (children := tuple(map(build, part))):
            raise InputError("the hierarchy has a hub with nothing below it")
        sites = tuple(site for child in children for site in child.sites)
        return Unit(Link(1 + max(child.link.level for child in children), sites[0]), sites, children)

    root = build([layout] if isinstance(layout, int) else layout)
    if sorted(root.sites) != list(range(count)):
        raise InputError(f"the hierarchy must name each of the sites 0 to {count - 1} once")
    return root


class Parcel(NamedTuple):
    reply: bytes
    lengths: dict[Link, int]
    """The length of the reply on each link below, as its sender measured it."""


def gather(link: Link, request: bytes, parcels: Sequence[Parcel]) -> Parcel:
    reply = combine(request, [parcel.reply for parcel in parcels])
    lengths = {below: length for parcel in parcels for below, length in parcel.lengths.items()}
    return Parcel(reply, lengths | {link: len(reply)})


class Interrupted(Exception):
    """A machine was lost. The network works again, but the `restarted` sites remember only their rows."""

    def __init__(self, restarted: frozenset[int]) -> None:
        super().__init__(restarted)
        self.restarted = restarted


class Network(Protocol):
    names: list[str]
    idle: list[str]
    """The machines that hold none of the files."""

    def exchange(self, root: Unit, request: bytes, sites: frozenset[int]) -> Parcel:
        """Pass a request down to `sites`, and their combined replies up: all of them, or else none."""


class InProcess:
    def __init__(self, rows: Sequence[Rows]) -> None:
        self.sites = [Site(each) for each in rows]
        self.names = [f"site {index}" for index in range(len(rows))]
        self.idle: list[str] = []

    def exchange(self, root: Unit, request: bytes, sites: frozenset[int]) -> Parcel:
        if root.children:
            return gather(
                root.link, request, [self.exchange(unit, request, sites) for unit in root.toward(sites)]
            )
        reply = self.sites[root.sites[0]].answer(request)
        return Parcel(reply, {root.link: len(reply)})
