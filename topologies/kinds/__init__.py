"""The kinds of topology. A new one is a file here with a subclass of `Topology`."""

from ...core.fields import kinds_in
from .base import Edge, Topology

KINDS = kinds_in(__name__)

__all__ = ["KINDS", "Edge", "Topology"]
