"""Web-like traffic: one short connection after another, with objects of widely varying size."""

import asyncio
import math
from typing import TYPE_CHECKING, Literal

from ...core import fields
from ...topologies.network import Path
from .tcp import OverTcp

if TYPE_CHECKING:
    from ..engine.stage import Stage


class Web(OverTcp):
    kind: Literal["web"] = "web"
    object_size: fields.Bytes = 30_000
    """The median of a log-normal distribution."""
    think_time: fields.Duration = 0.5
    """The mean of the exponential pause between two connections."""

    def offered_rate(self, path: Path) -> float:
        return min(path.rate, 16 * self.object_size / self.think_time)

    async def drive(self, stage: "Stage") -> None:
        while True:
            connection = await stage.connect(self)
            connection.reader.allow(math.inf)
            connection.writer.allow(math.ceil(stage.random.lognormvariate(math.log(self.object_size), 1.0)))
            await connection.delivered(connection.writer.goal)
            await connection.finish()
            await stage.close()
            await asyncio.sleep(stage.random.expovariate(1 / self.think_time))
