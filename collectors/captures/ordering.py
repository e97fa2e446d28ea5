"""Putting several interfaces' packets into the order of their times. dumpcap writes each one's in batches."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..flows.storage import join
from ..records import Array
from .segments import BACKWARD_STEP_NS, SEGMENT

_LATEST_NS = 10**9  # by which a batch may be late
_MOST_HELD = 1 << 18
_CHEAP = 1 << 14  # segments; more are sorted again only once they have doubled


def in_time_order(blocks: Iterable[tuple[Array, Array, Array | None]]) -> Iterator[tuple[Array, Array]]:
    """From segments, their keys and their interfaces, which are None until a second interface turns up."""
    parts: list[tuple[Array, Array, Array]] = []
    for segments, keys, interfaces in blocks:
        if interfaces is None:
            yield segments, keys
        elif len(segments):
            parts.append((segments.copy(), keys.copy(), interfaces))
            if sum(len(part[0]) for part in parts) >= 2 * len(parts[0][0]) - _CHEAP:
                segments, keys, interfaces, due = _sort(parts)
                parts = [(segments[due:], keys[due:], interfaces[due:])]
                yield segments[:due], keys[:due]
    if parts:
        yield _sort(parts)[:2]


def _sort(parts: list[tuple[Array, Array, Array]]) -> tuple[Array, Array, Array, int]:
    """The parts as one, and how many of its first segments nothing can overtake any more."""
    segments = join([part[0] for part in parts], SEGMENT)
    keys, interfaces = (np.concatenate([part[column] for part in parts]) for column in (1, 2))
    times, grouped = segments["time"], np.argsort(interfaces, kind="stable")
    fallen = (np.diff(times[grouped]) < -BACKWARD_STEP_NS) & (np.diff(interfaces[grouped]) == 0)
    if not len(times) or fallen.any():  # across a step of the clock, only the file knows the order
        return segments, keys, interfaces, len(times)
    order = np.argsort(times, kind="stable")
    due = max(int(np.count_nonzero(times <= times.max() - _LATEST_NS)), len(times) - _MOST_HELD)
    return segments.take(order), keys.take(order, axis=0), interfaces[order], due
