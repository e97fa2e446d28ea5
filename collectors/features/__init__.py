"""Features from how TCP works, as sums over short slices, so that any stretch of a flow can be described."""

from .measuring import SLICE_SECONDS, Measured, Tallier, describe_flows, measure
from .stretches import Stretches
from .timeline import Timeline, column_names

__all__ = [
    "SLICE_SECONDS",
    "Measured",
    "Stretches",
    "Tallier",
    "Timeline",
    "column_names",
    "describe_flows",
    "measure",
]
