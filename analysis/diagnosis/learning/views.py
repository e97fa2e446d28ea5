"""A recorded capture as worse equipment would have taken it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ....collectors.captures.degradation import Degradation
from ....collectors.captures.segments import HAS_TIMESTAMP
from ....collectors.records import Array


@dataclass(frozen=True)
class Distortion(Degradation):
    noise: float = 0.0
    """The mean of the delay, in seconds, with which a busy or virtual host stamps each packet."""
    timestamps: bool = True
    """Whether the TCP option is kept."""
    speed: int = 1
    """Divides all times, which makes the path faster and shorter than any that can be emulated."""

    def apply(self, blocks: Iterable[tuple[Array, Array]]) -> Iterator[tuple[Array, Array]]:
        random = np.random.default_rng(self.seed)
        for segments, keys in super().apply(blocks):
            for clock in ("time", "tsval", "tsecr"):
                segments[clock] //= self.speed
            if self.noise:
                delays = random.exponential(self.noise * 1e9, len(segments)).astype(np.int64)
                segments["time"] = np.maximum.accumulate(segments["time"] + delays)
            if not self.timestamps:
                segments["flags"] &= ~np.uint16(HAS_TIMESTAMP)
                segments["tsval"] = segments["tsecr"] = 0
            yield segments, keys


def distortion(random: np.random.Generator, cut: bool) -> Distortion:
    """A few faults at random. If `cut`, the capture also starts after the connection did."""

    def sometimes(chance: float, low: float, high: float) -> float:
        return float(np.exp(random.uniform(np.log(low), np.log(high)))) if random.random() < chance else 0.0

    tick = sometimes(0.15, 1e-4, 1.6e-2)
    speed = 1 if tick else max(round(sometimes(0.1 if cut else 0.25, 3, 40)), 1)
    return Distortion(
        skip=round(sometimes(cut, 15, 1500)),
        loss=sometimes(0.15 if cut else 0.3, 0.001, 0.08),
        tick=tick,
        noise=0.0 if tick else sometimes(0.3 if cut else 0.8, 2e-5, 1e-3) / speed**0.7,
        speed=speed,
        timestamps=random.random() > (0.1 if cut else 0.25),
        seed=int(random.integers(1 << 31)),
    )
