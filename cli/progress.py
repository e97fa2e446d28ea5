"""A progress bar with the time left, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..core import words
from .output import note

_LOG_INTERVAL = 15.0
_ENOUGH_FOR_A_PACE = 100


@contextmanager
def counting(noun: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that takes how many are done, and of how many. A log file gets a line now and then."""
    if not sys.stderr.isatty():
        yield _line_writer(noun)
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        f"{noun},",
        TimeElapsedColumn(),
        "gone,",
        TimeRemainingColumn(),
        "left",
    )
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=2, transient=True) as bar:
        task = bar.add_task(noun, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _line_writer(noun: str) -> Callable[[int, int], None]:
    marks: list[tuple[float, int]] = []

    def write(done: int, total: int) -> None:
        now = time.monotonic()
        if not marks:
            marks.append((now, done))
        elif now - marks[-1][0] >= _LOG_INTERVAL and marks[0][1] < done < total:
            elapsed, fresh = now - marks[0][0], done - marks[0][1]
            left = words.duration(max(round(elapsed / fresh * (total - done)), 1))
            # The first few say nothing about the pace, since many start together and end together.
            settled = fresh >= min(_ENOUGH_FOR_A_PACE, max((total - marks[0][1]) / 5, 2))
            note(f"{done:,} of {total:,} {noun}" + f", about {left} left" * settled)
            marks[1:] = [(now, done)]

    return write
