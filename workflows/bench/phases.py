"""Phases: change points beside skchange, and flows of minutes to hours in `diagnose` and `--follow`."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ...collectors.records import Array
from ._measuring import TCPLAB, Measurement, timed
from ._traffic import Simulation, Transfer, one_long
from .scores import make

HOUR = 3600


@dataclass
class Changing(Transfer):
    """A transfer in which each of `events`, (seconds, setting, value), takes effect while it runs."""

    events: tuple[tuple[float, str, float], ...] = ()

    def simulate(self) -> Array:
        simulation = Simulation(Transfer(**{name: getattr(self, name) for name in Transfer.__annotations__}))
        for at, setting, value in self.events:
            simulation._at(at, setattr, simulation.transfer, setting, value)
        return simulation.run()


# About 25 s: the link, then a small window, then random loss.
THREE_LIMITS = Changing(
    segments=10_500,
    rate=10e6,
    rtt=0.04,
    queue=40,
    events=((7, "window", 24_000), (14, "window", 1 << 22), (14, "loss", 0.02)),
)


def _seconds(call: Callable[[], object]) -> float:
    call()
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def _change_points(samples: int) -> Measurement:
    from ...analysis.phases.split import Settings, nodes_of

    random = np.random.default_rng(0)
    series = np.repeat(random.normal(0, 3, (samples // 100 + 1, 2)), 100, axis=0)[:samples]
    series += random.normal(size=series.shape)
    case = f"change points in {samples:,} samples"
    seconds = _seconds(lambda: nodes_of(series, Settings(shortest=5, window=1000)))
    if not find_spec("skchange"):
        return Measurement(case, seconds, "s", "skchange is not installed")
    from skchange.detectors import SeededBinarySegmentation

    peer = _seconds(lambda: SeededBinarySegmentation().fit_predict(series))
    return Measurement(case, seconds, "s", "skchange", peer, peer / seconds, None, "2x", peer >= 2 * seconds)


def run(folder: Path, scale: float) -> Iterator[Measurement]:
    from ...analysis.diagnosis import diagnose

    for samples in (2000, 100_000):
        yield _change_points(max(round(samples * scale), 200))

    events = THREE_LIMITS.simulate()
    per_second = len(events) / np.nanmax(events["sender"])
    short, long = folder / "short.pcap", folder / "long.pcap"
    for path, seconds in ((short, HOUR * scale / 10), (long, HOUR * scale)):
        make(path, one_long(THREE_LIMITS, round(seconds * per_second)))
    flow = f"a flow of {60 * scale:g} min that changes every 8 s"
    tenth, whole = _seconds(lambda: diagnose(short)), _seconds(lambda: diagnose(long))
    linear = whole <= 12 * tenth
    yield Measurement(
        f"{flow}, by call", whole, "s", "a tenth of it", tenth, target="at most 12x", met=linear
    )

    timed([*TCPLAB, "scores", short])  # compiles, if that is still to do
    scores, (seconds, memory) = (timed([*TCPLAB, command, long]) for command in ("scores", "diagnose"))
    met = seconds <= 2 * scores.seconds
    yield Measurement(
        f"{flow}, by command", seconds, "s", "scores", scores.seconds, None, memory, "at most 2x", met
    )

    less, more = (timed([*TCPLAB, "diagnose", "--follow", path]).memory_mb for path in (short, long))
    bounded = more <= 1.2 * less
    yield Measurement(
        f"{flow}, followed", more, "MB", "a tenth of it", less, target="at most 1.2x", met=bounded
    )
