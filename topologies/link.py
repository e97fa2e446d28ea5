"""What a scenario can say about a link, and the plain numbers that this comes to."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, ValidationInfo, model_validator

from ..core import fields
from ..core.units import Quantity
from ..core.yamlfile import MistakeAt, Strict

ETHERNET_HEADER = 14
TRACE_FRAME = 1514  # a Mahimahi opportunity carries one 1500-byte IP packet
SMALLEST_QUEUE = 2  # frames; with less, no two segments could be sent back to back

Discipline = Literal["fifo", "red", "codel"]
Place = Literal["before", "after"]


def _load_trace(name: Any, info: ValidationInfo) -> tuple[int, ...]:
    if not info.context:
        raise ValueError("a trace can be named only in a scenario that is read with load_sweeps")
    return tuple(info.context["read_trace"](str(name)))


class Policer(Strict):
    rate: fields.RateOrShare
    """The token rate, or a percentage of the link's rate."""
    burst: fields.Buffer = Quantity(100_000, "byte")
    """The size of the bucket."""


class Direction(Strict):
    """One direction of a link."""

    rate: fields.Rate | None = None
    """Counts Ethernet frames without preamble and checksum. Without it the link has no limit."""
    trace: Annotated[tuple[int, ...], PlainValidator(_load_trace, json_schema_input_type=str)] | None = None
    """A file in Mahimahi's format that replaces `rate`."""
    delay: fields.Delay | None = None
    """Propagation in this direction; the default is half of `rtt`."""
    queue: fields.Buffer = Quantity(1, "bdp")
    discipline: Annotated[Discipline, fields.choice(Discipline)] = "fifo"
    ecn: bool = False
    """RED and CoDel mark instead of dropping."""
    burst: fields.Buffer | None = None
    """What an idle shaper lets through faster than its rate."""
    policer: Policer | None = None
    loss: fields.Share = 0.0
    loss_burst: Annotated[float, Field(ge=1, le=10_000)] = 1
    """The mean number of packets that are lost in a row."""
    loss_at: Annotated[Place, fields.choice(Place)] = "before"
    """Whether random loss strikes before the queue or after it."""
    drop_packet: Annotated[int, Field(ge=1, le=10**9)] | None = None
    """Drops this one data packet of the first flow, which ends its slow start."""
    jitter: fields.Delay = 0.0
    """The delay varies evenly by this much either way; packets keep their order."""
    reorder: fields.Share = 0.0
    """The share of packets that are held back by `reorder_delay`."""
    reorder_delay: fields.Delay = 0.003
    batch: fields.Delay = 0.0
    """Packets leave together at this interval, as on Wi-Fi and cable."""

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.trace and self.rate:
            raise MistakeAt("a link has either a rate or a trace; remove one", "trace")
        if self.ecn and self.discipline == "fifo":
            raise MistakeAt("a fifo queue marks nothing; add 'discipline: red' or 'codel'", "ecn")
        return self

    @property
    def beyond_the_kernel(self) -> list[str]:
        """The keys in use that htb with netem cannot express."""
        special = Direction.model_fields.keys() - {"rate", "delay", "queue", "loss"}
        return sorted(key for key in special if getattr(self, key) != Direction.model_fields[key].default)

    @property
    def mean_rate(self) -> float:
        """In bit/s; zero means unlimited."""
        if self.trace:
            return len(self.trace) * TRACE_FRAME * 8 / (self.trace[-1] / 1000)
        return self.rate or 0.0


class Link(Direction):
    """Rate and queue hold for both directions, all else for the forward one unless `reverse` repeats it."""

    rtt: fields.Delay = 0.0
    """Propagation there and back, without transmission and queueing."""
    reverse: Direction | None = None

    @model_validator(mode="after")
    def _have_a_rate_where_needed(self) -> Self:
        for direction, place in zip(self.directions(), ((), ("reverse",)), strict=True):
            if direction.mean_rate:
                continue
            if direction.policer and direction.policer.rate.unit == "percent":
                raise MistakeAt("a percentage needs the link's rate", *place, "policer")
            for key in sorted(direction.model_fields_set & {"queue", "discipline", "burst"}):
                raise MistakeAt("nothing queues on a link without a rate; add 'rate'", *place, key)
        return self

    def directions(self) -> tuple[Direction, Direction]:
        back = self.reverse or Direction()
        inherited = {key: getattr(self, key) for key in {"rate", "queue"} - back.model_fields_set}
        if back.trace:
            inherited.pop("rate", None)
        return self, Direction.model_construct(back.model_fields_set, **(dict(back) | inherited))

    def delays(self) -> tuple[float, ...]:
        return tuple(self.rtt / 2 if way.delay is None else way.delay for way in self.directions())


@dataclass(frozen=True)
class Lane:
    """One direction of a link in bit/s, bytes and seconds. A zero switches a feature off."""

    rate: float
    delay: float
    queue: float
    burst: float
    policer_rate: float
    policer_burst: float
    settings: Direction

    @property
    def needs_netem(self) -> bool:
        return bool(self.delay or self.settings.loss)

    @classmethod
    def of(cls, way: Direction, delay: float, path_rtt: float, mtu: int) -> Self:
        rate, frame = way.mean_rate, mtu + ETHERNET_HEADER
        policed = fields.in_bits_per_second(way.policer.rate, rate) if way.policer else 0.0
        bucket = fields.in_bytes(way.policer.burst, policed, path_rtt, frame) if way.policer else 0.0
        return cls(
            rate=rate,
            delay=delay,
            queue=max(fields.in_bytes(way.queue, rate, path_rtt, frame), SMALLEST_QUEUE * frame)
            if rate
            else 0.0,
            burst=fields.in_bytes(way.burst, rate, path_rtt, frame) if way.burst else 0.0,
            policer_rate=policed,
            policer_burst=max(bucket, frame) if policed else 0.0,
            settings=way,
        )
