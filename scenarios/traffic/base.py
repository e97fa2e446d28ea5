"""What every kind of traffic has."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field

from ...core import fields
from ...core.yamlfile import Strict
from ...topologies.network import Path

if TYPE_CHECKING:
    from ..engine.stage import Stage

Arrivals = Literal["steady", "poisson"]
CauseName = Literal["ub", "sb", "rw", "cw", "app", "sndbuf", "policer", "short"]


class Flow(Strict):
    LIVE: ClassVar[frozenset[str]] = frozenset()
    """The keys that a timeline may change while the flow runs."""

    name: fields.Name
    kind: str
    source: Annotated[str, Field(alias="from")] = "sender"
    target: Annotated[str, Field(alias="to")] = "receiver"
    start: fields.Moment = 0.0
    duration: fields.Duration | None = None
    """Without it, the flow lasts as long as the others."""
    count: Annotated[int, Field(ge=0, le=64)] = 1
    """How many of this flow run side by side; 0 switches it off."""
    expect: Annotated[CauseName, fields.choice(CauseName)] | None = None
    """Compared with the ground truth, and never used as a label."""

    @property
    def time_limit(self) -> float | None:
        return self.duration

    def expected_duration(self, path: Path) -> float | None:
        return self.duration

    def offered_rate(self, path: Path) -> float:
        """The most that the flow will send, in bit/s; it decides how many labs run at once."""
        return path.rate

    @abstractmethod
    async def drive(self, stage: "Stage") -> None:
        """Send the traffic. It is cancelled at the flow's end, and the stage then closes its sockets."""

    def adjust(self, stage: "Stage") -> None:
        """Apply this flow's `LIVE` keys to the traffic that is running."""
