"""What a benchmark reports, and how it times a whole process."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import psutil

from ...core import TcplabError

TCPLAB = (sys.executable, "-m", "tcplab.cli")


@dataclass(frozen=True)
class Measurement:
    case: str
    value: float
    unit: str
    peer: str | None = None
    peer_value: float | None = None  # in the same unit
    ratio: float | None = None  # how many times better than the peer
    memory_mb: float | None = None
    target: str | None = None  # in words, such as "ratio >= 2"
    met: bool | None = None

    def as_row(self) -> dict[str, Any]:
        return asdict(self)


class Timing(NamedTuple):
    seconds: float
    memory_mb: float  # the most that was resident and not backed by files


def timed(arguments: Sequence[str | os.PathLike[str]], patience: float = math.inf) -> Timing:
    """Run a program to its end, or stop it after `patience` seconds, and throw its output away."""
    with tempfile.TemporaryFile() as errors:
        started, peak = time.perf_counter(), 0
        with subprocess.Popen(
            arguments, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors
        ) as child:
            watched = psutil.Process(child.pid)
            while child.poll() is None:
                with suppress(psutil.Error):
                    memory = watched.memory_info()
                    peak = max(peak, memory.rss - getattr(memory, "shared", 0))
                if time.perf_counter() - started > patience:
                    child.kill()
                    return Timing(patience, peak / 1e6)
                time.sleep(0.005)
        seconds = time.perf_counter() - started
        if child.returncode:
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip()[-400:]
            raise TcplabError(f"{' '.join(map(str, arguments))} ended with status {child.returncode}: {said}")
    return Timing(seconds, peak / 1e6)
