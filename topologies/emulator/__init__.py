"""The link emulator: one compiled loop that owns the queue, rate, loss and delay of every shaped link."""

from .control import EmulatedLane, Emulator, Wires

__all__ = ["EmulatedLane", "Emulator", "Wires"]
