"""A rate-based sender over UDP that keeps its rate on a random loss and lowers it on congestion.

As in WTCP, the receiver judges each loss by the gap that it leaves, and reports back over the network.
Nothing is sent again, so this is a stream of media rather than a file transfer.
"""

import asyncio
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from ...core import fields
from ...topologies.network import TCP_HEADER
from .base import Flow
from .udp import UDP_HEADER

if TYPE_CHECKING:
    from ..engine.stage import Stage

OnLoss = Literal["judge", "slow_down"]


class Wtcp(Flow):
    kind: Literal["wtcp"] = "wtcp"
    on_loss: Annotated[OnLoss, fields.choice(OnLoss)] = "judge"
    """With `slow_down`, every loss counts as congestion, which shows what the judging is worth."""
    k: Annotated[float, Field(gt=0, le=100)] = 4.0
    """A loss is random if its gap is within this many standard deviations of the uncongested one."""

    async def drive(self, stage: "Stage") -> None:
        from ..engine.wtcp_loop import streaming

        payload = stage.path.segment + TCP_HEADER - UDP_HEADER
        k = self.k if self.on_loss == "judge" else 0.0
        async with streaming(*stage.datagram_sockets(), payload, stage.path.rtt, k):
            await asyncio.Event().wait()
