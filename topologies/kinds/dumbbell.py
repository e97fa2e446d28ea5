"""Senders and receivers on the two sides of one bottleneck.

sender  --+                      +-- receiver
          r1 == bottleneck == r2
sender2 --+                      +-- receiver2
"""

from collections.abc import Collection
from typing import Literal

from ..link import Link
from .base import Edge, Topology


class Dumbbell(Topology):
    kind: Literal["dumbbell"] = "dumbbell"
    bottleneck: Link
    access: Link | None = None
    """The link from `sender` to its router."""
    access2: Link | None = None
    """The link from `sender2`, which gives rival flows their own RTT."""
    last_hop: Link | None = None
    """The link from the second router to `receiver`."""

    def edges(self, used_hosts: Collection[str]) -> list[Edge]:
        edges = [
            Edge("sender", "r1", self.access),
            Edge("r1", "r2", self.bottleneck),
            Edge("r2", "receiver", self.last_hop),
        ]
        if "sender2" in used_hosts:
            edges.append(Edge("sender2", "r1", self.access2))
        if "receiver2" in used_hosts:
            edges.append(Edge("r2", "receiver2"))
        return edges
