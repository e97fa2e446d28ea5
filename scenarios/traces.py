"""Link traces in Mahimahi's format: one line for each millisecond at which a packet may leave."""

from pathlib import Path

from ..core import InputError
from ..core.files import read_text

MAX_BYTES = 50_000_000
_LONGEST = 24 * 3600 * 1000


def read_trace(path: Path) -> list[int]:
    moments: list[int] = []
    for number, line in enumerate(read_text(path, MAX_BYTES).splitlines(), start=1):
        if not (text := line.partition("#")[0].strip()):
            continue
        if not text.isdecimal() or len(text) > 9 or int(text) > _LONGEST:
            raise InputError(f"expected whole milliseconds, up to a day, not '{text[:40]}'", path, number)
        if moments and int(text) < moments[-1]:
            raise InputError("times must not go backwards", path, number)
        moments.append(int(text))
    if not moments or moments[-1] == 0:
        raise InputError("a trace must last at least 1 ms", path)
    return moments
