"""One TCP connection: a bulk transfer, or one whose writer, reader or buffers hold it back."""

import asyncio
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import model_validator

from ...core import fields
from ...core.yamlfile import MistakeAt
from ...topologies.network import Path
from .base import Arrivals, Flow

if TYPE_CHECKING:
    from ..engine.connection import Connection
    from ..engine.stage import Stage

CongestionControl = Literal["reno", "cubic", "bbr"]
End = Literal["sender", "receiver"]
SIZED_TIME_LIMIT = 120.0


class OverTcp(Flow):
    congestion_control: Annotated[CongestionControl, fields.choice(CongestionControl)] = "cubic"
    opened_by: Annotated[End, fields.choice(End)] = "receiver"
    nodelay: bool = False
    receive_window: fields.Amount | None = None
    """A cap on the advertised window."""
    receive_buffer: fields.Amount | None = None
    """A fixed socket buffer, as `ss` shows it; the window is about half to two thirds of it."""
    send_buffer: fields.Amount | None = None
    """A fixed socket buffer, as `ss` shows it; part of it goes to the kernel's bookkeeping."""


class Tcp(OverTcp):
    LIVE: ClassVar[frozenset[str]] = frozenset(
        {"receive_window", "send_buffer", "write_rate", "write_size", "read_rate", "reading"}
    )

    kind: Literal["tcp"] = "tcp"
    size: fields.Bytes | None = None
    """Ends the flow once this much has arrived."""
    write_rate: fields.RateOrShare | None = None
    """A percentage is of the path's goodput."""
    write_size: fields.Bytes = 16_384
    arrivals: Annotated[Arrivals, fields.choice(Arrivals)] = "steady"
    """Of the writes at `write_rate`."""
    read_rate: fields.RateOrShare | None = None
    read_size: fields.Bytes = 16_384
    reading: bool = True
    """A timeline can stall the reader with this."""
    chunk: fields.Bytes | None = None
    """Sends this much, waits until it has arrived, pauses, and starts over."""
    on_time: fields.Duration | None = None
    """Writes for this long, pauses, and starts over."""
    pause: fields.Duration | None = None

    @model_validator(mode="after")
    def _pause_between_something(self) -> Self:
        if self.chunk and self.on_time:
            raise MistakeAt("give either 'chunk' or 'on_time'", "on_time")
        if bool(self.pause) != bool(self.chunk or self.on_time):
            raise MistakeAt("'pause' goes together with 'chunk' or 'on_time'", "pause")
        return self

    @property
    def time_limit(self) -> float | None:
        return self.duration or (SIZED_TIME_LIMIT if self.size else None)

    def expected_duration(self, path: Path) -> float | None:
        if not self.size:
            return self.duration
        return min(self.size * 8 / self.offered_rate(path) + 6 * path.rtt, self.duration or SIZED_TIME_LIMIT)

    def offered_rate(self, path: Path) -> float:
        limits = [
            fields.in_bits_per_second(rate, path.rate) for rate in (self.write_rate, self.read_rate) if rate
        ]
        return min([path.rate, *limits])

    async def drive(self, stage: "Stage") -> None:
        connection = await stage.connect(self)
        stage.flow.adjust(stage)
        left = self.size or float("inf")
        while True:
            connection.writer.allow(min(left, self.chunk or left))
            if self.on_time:
                await asyncio.sleep(self.on_time)
                connection.writer.allow(0)
            else:
                await connection.delivered(connection.writer.goal)
            left = (self.size or left) - connection.writer.done
            if left < 1:
                return await connection.finish()
            await asyncio.sleep(self.pause or 0)

    def adjust(self, stage: "Stage") -> None:
        for connection in stage.connections:
            self._pace(connection, stage.path)
            connection.set_buffers(self)

    def _pace(self, connection: "Connection", path: Path) -> None:
        writes, reads = (
            fields.in_bits_per_second(rate, path.goodput) if rate else 0.0
            for rate in (self.write_rate, self.read_rate)
        )
        given_size = bool(writes) or "write_size" in self.model_fields_set
        connection.writer.pace(writes, self.write_size if given_size else 0, self.arrivals == "poisson")
        connection.reader.pace(reads, self.read_size if reads else 0)
        connection.reader.allow(float("inf") if self.reading else 0)
