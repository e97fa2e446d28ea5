"""Why a link dropped a packet: the codes that the link emulator logs and the ground truth reads."""

from enum import IntEnum


class DropReason(IntEnum):
    QUEUE = 0
    """The queue was full."""
    EARLY = 1
    """RED or CoDel dropped it."""
    POLICER = 2
    RANDOM = 3
    PLANNED = 4
    """The scenario's `drop_packet`."""


FIRST_PORT = 5001
"""Flow number n of a run has this port plus n at one end; that is how links tell the flows apart."""
MAX_FLOWS = 64
