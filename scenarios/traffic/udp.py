"""UDP at a set rate, which gives way to nobody."""

import asyncio
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import model_validator

from ...core import fields
from ...core.yamlfile import MistakeAt
from ...topologies.network import TCP_HEADER, Path
from .base import Arrivals, Flow

if TYPE_CHECKING:
    from ..engine.stage import Stage

UDP_HEADER = 8


class Udp(Flow):
    LIVE: ClassVar[frozenset[str]] = frozenset({"rate"})

    kind: Literal["udp"] = "udp"
    rate: fields.RateOrShare
    """Counts whole frames, as a link's rate does. A percentage is of the path's narrowest link."""
    arrivals: Annotated[Arrivals, fields.choice(Arrivals)] = "steady"
    on_time: fields.Duration | None = None
    """Sends for this long, pauses, and starts over."""
    pause: fields.Duration | None = None

    @model_validator(mode="after")
    def _pause_between_something(self) -> Self:
        if bool(self.pause) != bool(self.on_time):
            raise MistakeAt("'pause' and 'on_time' go together", "pause")
        return self

    def offered_rate(self, path: Path) -> float:
        return fields.in_bits_per_second(self.rate, path.rate)

    async def drive(self, stage: "Stage") -> None:
        sending, _ = stage.datagram_sockets()
        writer = stage.pump(sending, writing=True)
        stage.flow.adjust(stage)
        while True:
            writer.allow(float("inf"))
            await asyncio.sleep(self.on_time or float("inf"))
            writer.allow(0)
            await asyncio.sleep(self.pause or 0)

    def adjust(self, stage: "Stage") -> None:
        payload = stage.path.segment + TCP_HEADER - UDP_HEADER
        for writer in stage.ends:
            rate = self.offered_rate(stage.path) * payload / stage.path.frame
            writer.pace(rate, payload, self.arrivals == "poisson")
