"""Several bottlenecks in a row, with a host at each router for cross traffic.

sender -- r1 == r2 == r3 -- receiver
          |     |     |
          h1    h2    h3
"""

from collections.abc import Collection
from typing import Annotated, Literal

from pydantic import Field

from ..link import Link
from .base import Edge, Topology


class ParkingLot(Topology):
    kind: Literal["parking_lot"] = "parking_lot"
    bottlenecks: Annotated[list[Link], Field(min_length=1, max_length=30)]

    def edges(self, used_hosts: Collection[str]) -> list[Edge]:
        routers = len(self.bottlenecks) + 1
        return [
            Edge("sender", "r1"),
            *(Edge(f"r{n}", f"r{n + 1}", link) for n, link in enumerate(self.bottlenecks, start=1)),
            Edge(f"r{routers}", "receiver"),
            *(Edge(f"h{n}", f"r{n}") for n in range(1, routers + 1) if f"h{n}" in used_hosts),
        ]
