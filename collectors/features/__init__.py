"""Features from how TCP works, as sums over short slices, so that any stretch of a flow can be described."""

from .measuring import SLICE_SECONDS, Measured, Tallier, describe_flows, measure
from .timeline import Timeline

__all__ = ["SLICE_SECONDS", "Measured", "Tallier", "Timeline", "describe_flows", "measure"]
