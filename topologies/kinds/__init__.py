"""The kinds of topology. A new one is a subclass of `Topology` and a line in this table."""

from .base import Edge, Topology
from .dumbbell import Dumbbell
from .graph import Graph
from .parking_lot import ParkingLot

KINDS = {"dumbbell": Dumbbell, "parking_lot": ParkingLot, "graph": Graph}

__all__ = ["KINDS", "Edge", "Topology"]
