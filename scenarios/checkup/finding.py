"""One line of the doctor's answer."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "limited", "fail"]
    """With `limited`, datasets can be recorded, but something is out of reach."""
    found: str
    remedy: str | None = None
    figures: dict[str, float] = field(default_factory=dict)
    """What was measured, in seconds and bit/s."""
