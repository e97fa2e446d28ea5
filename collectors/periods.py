"""Merge (Siekkinen et al.): joining Isolate's transfers across the pauses that cost them little."""

from typing import Any

import numpy as np

from ..core.compiled import helper, kernel
from .records import (
    APPLICATION,
    BULK,
    NEW_BYTES,
    SECONDS,
    SEGMENTS,
    SHORT,
    SUMS,
    WINDOW_FULL_SECONDS,
    WINDOW_SECONDS,
    Array,
    Record,
)

BULK_SEGMENTS = 130  # about what it takes to leave slow start
DROP = 0.9  # the share of the transfers' own throughput that a merged period must keep

PIECE_FIELDS: list[Any] = [
    *((name, "i8") for name in ("flow", "kind", "scale", "first_slice", "stop_slice")),
    *((name, "f8") for name in ("start", "end", "busy_end")),
    ("sums", "f8", SUMS),
]
PIECE = np.dtype(PIECE_FIELDS)


@helper
def _absorb(period: Record, later: Record) -> None:
    period.end, period.stop_slice = later.end, later.stop_slice
    for column in range(SUMS):
        period.sums[column] += later.sums[column]


@helper
def _trim(period: Record, busy_end: float) -> float:
    """A connection may stay open long after its last data. Returns the seconds taken off."""
    end = max(busy_end, period.start)
    idle: float = period.end - end
    period.end, period.sums[SECONDS] = end, end - period.start
    period.sums[WINDOW_SECONDS] = max(period.sums[WINDOW_SECONDS] - idle, 0.0)
    period.sums[WINDOW_FULL_SECONDS] = min(period.sums[WINDOW_FULL_SECONDS], period.sums[WINDOW_SECONDS])
    return idle


@kernel
def merge(pieces: Array, flows: Array, periods: Array, own: Array) -> int:
    """Turn the pieces of the flows that end, sorted like `flows`, into periods, and return how many.

    `own` is room for each period's bytes and seconds without its pauses. Judging by those keeps the loss
    from compounding over many merges.
    """
    count = at = 0
    for row in range(len(flows)):
        flow = flows[row]
        first = flow.periods_begin = count
        while at < len(pieces) and pieces[at].flow == flow.id:
            piece = pieces[at]
            at += 1
            if piece.scale < flow.window_scale:
                piece.sums[WINDOW_FULL_SECONDS] = 0.0
            joins = count > first and periods[count - 1].kind == piece.kind
            # A transfer that opens with a small packet, such as a header, has not paused yet.
            if (
                count == first + 1
                and piece.kind == BULK
                and piece.start - periods[first].start < flow.min_rtt / 2
            ):
                periods[first].kind, joins = BULK, True
            last = at == len(pieces) or pieces[at].flow != flow.id
            joins |= last and count > first and not piece.sums[SEGMENTS]  # the wait for the last ACKs
            if not joins:
                period = periods[count]
                period.flow, period.kind = piece.flow, piece.kind
                period.start, period.first_slice = piece.start, piece.first_slice
                for column in range(SUMS):
                    period.sums[column] = 0.0
                own[count, 0] = own[count, 1] = 0.0
                count += 1
            _absorb(periods[count - 1], piece)
            own[count - 1, 0] += piece.sums[NEW_BYTES]
            own[count - 1, 1] += piece.sums[SECONDS]
            if last:
                own[count - 1, 1] -= _trim(periods[count - 1], piece.busy_end)
            while count - first >= 3 and periods[count - 1].kind == BULK:
                before, pause, after = periods[count - 3], periods[count - 2], periods[count - 1]
                moved, seconds = own[count - 3, 0] + own[count - 1, 0], own[count - 3, 1] + own[count - 1, 1]
                total = before.sums[NEW_BYTES] + pause.sums[NEW_BYTES] + after.sums[NEW_BYTES]
                # A long stretch of small packets is no pause, however much it carries.
                span = after.end - before.start
                if total * seconds < DROP * moved * span or 2 * seconds < span:
                    break
                _absorb(before, pause)
                _absorb(before, after)
                own[count - 3, 0], own[count - 3, 1] = moved, seconds
                count -= 2
        flow.periods_stop = count
        for index in range(first, count):
            if periods[index].kind != APPLICATION and periods[index].sums[SEGMENTS] < BULK_SEGMENTS:
                periods[index].kind = SHORT
    return count
