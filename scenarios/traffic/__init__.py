"""The kinds of traffic. A new one is a file here with a subclass of `Flow`."""

from ...core.fields import kinds_in
from .base import Flow

KINDS = kinds_in(__name__)

__all__ = ["KINDS", "Flow"]
