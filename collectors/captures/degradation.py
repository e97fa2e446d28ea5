"""Making a good capture worse, in the ways that real ones are, for training data and tests."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..records import Array


@dataclass(frozen=True)
class Degradation:
    skip: int = 0  # TCP packets cut off the start
    loss: float = 0.0  # the share of packets that the capture misses
    tick: float = 0.0  # the clock's resolution, in seconds
    seed: int = 0

    def apply(self, blocks: Iterable[tuple[Array, Array]]) -> Iterator[tuple[Array, Array]]:
        random, seen = np.random.default_rng(self.seed), 0
        for segments, keys in blocks:
            keep = random.random(len(segments)) >= self.loss
            keep[: max(self.skip - seen, 0)] = False
            seen += len(segments)
            kept = segments.compress(keep)
            kept["time"] -= kept["time"] % max(round(self.tick * 1e9), 1)
            yield kept, keys.compress(keep, axis=0)
