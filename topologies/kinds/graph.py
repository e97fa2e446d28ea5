"""Any network, written out link by link. Every node routes, by the fewest hops."""

import re
from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ...core.yamlfile import MistakeAt
from ..link import Link
from .base import MAX_LINKS, Edge, Topology


class GraphLink(Link):
    source: Annotated[str, Field(alias="from")]
    target: Annotated[str, Field(alias="to")]

    @model_validator(mode="after")
    def _join_two_nodes(self) -> Self:
        for key, node in (("from", self.source), ("to", self.target)):
            # Linux allows 15 characters for an interface, which is named like `receiver2-eth10`.
            if not re.fullmatch(r"[a-zA-Z][a-zA-Z0-9]{0,8}", node):
                raise MistakeAt(
                    f"'{node}' cannot name a node; use a letter and up to 8 letters or digits", key
                )
        if self.source == self.target:
            raise MistakeAt("a link needs two different nodes", "to")
        return self


class Graph(Topology):
    kind: Literal["graph"] = "graph"
    links: Annotated[list[GraphLink], Field(min_length=1, max_length=MAX_LINKS)]

    @model_validator(mode="after")
    def _join_each_pair_once(self) -> Self:
        pairs = [{link.source, link.target} for link in self.links]
        for index, pair in enumerate(pairs):
            if pair in pairs[:index]:
                raise MistakeAt("these nodes are linked already; 'reverse' sets the way back", "links", index)
        return self

    def edges(self, used_hosts: Collection[str]) -> list[Edge]:
        return [
            Edge(link.source, link.target, link if link.model_fields_set - {"source", "target"} else None)
            for link in self.links
        ]
