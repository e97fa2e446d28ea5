"""The kinds of traffic. A new one is a subclass of `Flow` and a line in this table."""

from .base import Flow
from .program import Program
from .tcp import Tcp
from .udp import Udp
from .web import Web
from .wtcp import Wtcp

KINDS = {
    "tcp": Tcp,
    "udp": Udp,
    "web": Web,
    "wtcp": Wtcp,
    "program": Program,
}

__all__ = ["KINDS", "Flow"]
