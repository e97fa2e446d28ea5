"""A stretch of a flow takes its label from the truth that it overlaps."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from .runs import Interval
from .truth import START_UP

LEAST_PURITY = 0.5
_BRIEF_START_UP = 0.4
_SLACK = 0.02  # half the time between two samples of the counters


class Label(NamedTuple):
    cause: str | None
    purity: float
    reason: str


def label(truth: Iterable[Interval], start: float, end: float) -> Label:
    """The cause that held longest, and its share of the time. A brief slow start counts for neither side."""
    if end - start < 2 * _SLACK:
        start, end = start - _SLACK, end + _SLACK
    held: dict[tuple[str | None, str], float] = defaultdict(float)
    for interval in truth:
        if (overlap := min(end, interval.end) - max(start, interval.start)) > 0:
            held[interval.cause, interval.reason] += overlap
    total = sum(held.values())
    if not total:
        return Label(None, 0.0, "no counters for this time")
    held = {key: time for key, time in held.items() if key[1] != START_UP or time > _BRIEF_START_UP * total}
    by_cause: dict[str | None, float] = defaultdict(float)
    for (cause, _), time in held.items():
        by_cause[cause] += time / sum(held.values())
    longest = max(by_cause, key=by_cause.__getitem__)
    purity = min(max((share for cause, share in by_cause.items() if cause), default=0.0), 1.0)
    if longest and purity < LEAST_PURITY:
        return Label(None, purity, "several causes, none for half of the time")
    return Label(longest, purity, max((key for key in held if key[0] == longest), key=held.__getitem__)[1])
