"""What every kind of topology has."""

from abc import abstractmethod
from collections.abc import Collection
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from ...core import fields
from ...core.yamlfile import Strict
from ..link import Link

MAX_LINKS = 100
Shaping = Literal["auto", "emulator", "kernel"]


class Edge(NamedTuple):
    """Forward is from `a` to `b`. Without a `link`, it is a plain cable with no limit and no delay."""

    a: str
    b: str
    link: Link | None = None


class Topology(Strict):
    mtu: Annotated[int, Field(ge=296, le=9000)] = 1500
    ipv6: bool = False
    shaping: Annotated[Shaping, fields.choice(Shaping)] = "auto"
    """`kernel` uses htb and netem. `auto` is the link emulator, except for plain links too fast for it."""

    @abstractmethod
    def edges(self, used_hosts: Collection[str]) -> list[Edge]:
        """The links of the network. Optional hosts are built only if they are among `used_hosts`."""
