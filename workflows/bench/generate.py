"""Recording: labelled seconds per second beside one lab at a time, a busy neighbour, and the fastest link."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import psutil

from ...core import SCORES
from ._measuring import Measurement

_RUNS, _RUNS_ALONE, _RUNS_BESIDE_A_NEIGHBOUR = 1200, 3, 150
_SAME_SCORE = 0.03
_GIGABITS = (0.5, 1, 1.5, 2, 3, 4)


def _full_link(runs: int, rate: str = "10 Mbit/s", seconds: int = 10) -> dict[str, Any]:
    return {
        "name": "full-link",
        "topology": {"shaping": "emulator", "bottleneck": {"rate": rate, "rtt": "40 ms", "queue": "1 bdp"}},
        "flows": [{"name": "download", "duration": f"{seconds} s", "congestion_control": "cubic"}],
        "runs": runs,
    }


def _record(folder: Path, scenario: dict[str, Any], jobs: int | None = None) -> tuple[float, Any]:
    """Labelled seconds for each second of wall time, and the dataset."""
    from ...labeling import load_dataset
    from ...scenarios import run

    started = time.perf_counter()
    summary = run(scenario, folder, jobs)
    return summary.labelled_seconds / (time.perf_counter() - started), load_dataset(folder)


@contextmanager
def _busy_neighbour() -> Iterator[None]:
    spin = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(10**5))"
    with ExitStack() as stack:
        for _ in range(psutil.cpu_count() or 1):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", spin])).kill)
        yield


def _compare(case: str, rows: Any, alone: Any) -> Iterator[Measurement]:
    labelled = rows[rows["label"].notna()]
    for score in SCORES:
        loaded, unloaded = float(labelled[score].median()), float(alone[score].median())
        yield Measurement(
            f"{case}: median {score}", loaded, "", "--jobs 1", unloaded,
            target=f"within {_SAME_SCORE}", met=abs(loaded - unloaded) <= _SAME_SCORE,
        )  # fmt: skip
    wrong = int((labelled["label"] != "ub").sum())
    yield Measurement(f"{case}: wrong labels", wrong, f"of {len(labelled)}", target="0", met=not wrong)


def _highest_rate(folder: Path) -> float:
    from ...labeling import open_runs
    from ...scenarios import run

    held = 0.0
    for gigabits in _GIGABITS:
        summary = run(
            _full_link(1, f"{gigabits} Gbit/s", seconds=4), folder / str(gigabits), keep_captures=False
        )
        if next(open_runs(summary.folder)).record["fault"] or not summary.scenarios["full-link"].labels["ub"]:
            break
        held = gigabits
    return held


def run(folder: Path, scale: float) -> Iterator[Measurement]:
    speed_alone, alone = _record(folder / "alone", _full_link(_RUNS_ALONE), jobs=1)
    runs = max(1, round(_RUNS * scale))
    speed, rows = _record(folder / "loaded", _full_link(runs))
    yield Measurement(
        f"{runs:,} transfers of 10 s at 10 Mbit/s", speed, "labelled s/s", "--jobs 1", speed_alone,
        speed / speed_alone, target=">= 60", met=speed >= 60,
    )  # fmt: skip
    yield from _compare("full load", rows, alone)
    with _busy_neighbour():
        speed, rows = _record(
            folder / "disturbed", _full_link(max(1, round(_RUNS_BESIDE_A_NEIGHBOUR * scale)))
        )
    yield Measurement("beside a busy process on each core", speed, "labelled s/s")
    yield from _compare("busy neighbour", rows, alone)
    yield Measurement("the fastest single link that holds", _highest_rate(folder), "Gbit/s")
