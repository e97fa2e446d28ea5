"""The cause of each of a flow's losses by the shipped model, and the sentence that sums them up."""

import math
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Protocol

import numpy as np

from ...collectors.qos.segments import sent_segments
from ...collectors.records import Array, Record
from ...core import InputError
from ..models import Model, feature_matrix, load_model
from .features import loss_features

SHIPPED_MODEL = Path(__file__).with_name("model.npz")
RANDOM, CONGESTION = "random", "congestion"
_EPISODE_GAP = 0.1  # seconds


class FlowWithPackets(Protocol):
    @property
    def packets(self) -> Array: ...
    @property
    def record(self) -> Record: ...


@dataclass(frozen=True)
class LossEvidence:
    time: Array
    """When each lost segment was sent, in seconds from the flow's first packet."""
    chance_random: Array

    def counts(self, start: float = -math.inf, end: float = math.inf) -> tuple[int, int]:
        """The losses in that time that look random, and all of them."""
        chances = self.chance_random[slice(*np.searchsorted(self.time, (start, end)))]
        return int((chances > 0.5).sum()), len(chances)

    def sentence(self, start: float = -math.inf, end: float = math.inf) -> str | None:
        """Such as `41 of 43 losses look random`, or None if nothing was lost."""
        random, losses = self.counts(start, end)
        if not losses:
            return None
        most, look = (random, "random") if 2 * random > losses else (losses - random, "like congestion")
        if losses == 1:
            return f"the one loss looks {look}"
        said = f"{most:,} of {losses:,} losses {'looks' if most == 1 else 'look'} {look}"
        # One overflow loses many packets, yet TCP slows down once for each episode.
        random_episodes, episodes = self._episodes(start, end)
        if look != "random" and 2 * random_episodes > episodes > 1:
            return f"{said}, but {random_episodes:,} of the {episodes:,} episodes of loss look random"
        return said

    def _episodes(self, start: float, end: float) -> tuple[int, int]:
        within = slice(*np.searchsorted(self.time, (start, end)))
        episode = np.cumsum(np.diff(self.time[within], prepend=-math.inf) > _EPISODE_GAP) - 1
        chances = np.bincount(episode, self.chance_random[within]) / np.bincount(episode)
        return int((chances > 0.5).sum()), len(chances)


def loss_evidence(flow: FlowWithPackets, model: Model | None = None) -> LossEvidence:
    """Judge the losses of a flow that was read with `keep_packets`."""
    return judge_losses(sent_segments(flow.packets, flow.record), flow.record, model)


def judge_losses(segments: Array, flow: Record, model: Model | None = None) -> LossEvidence:
    time = segments["sent"][segments["lost"]]
    if not len(time):
        return LossEvidence(time, time)
    model = loss_model(model)
    chances = model.predict_proba(feature_matrix(model, loss_features(segments, flow)))
    return LossEvidence(time, chances[:, model.classes.index(RANDOM)])


def loss_model(given: Model | str | PathLike[str] | None = None) -> Model:
    """The shipped model, or else `given` once it is clear that it judges losses."""
    if given is None:
        return _shipped_model()
    model, file = (given, None) if isinstance(given, Model) else (load_model(given), given)
    if set(model.classes) != {RANDOM, CONGESTION}:
        raise InputError(
            "this model does not judge losses; 'tcplab losses --train' writes one that does", file
        )
    return model


@cache
def _shipped_model() -> Model:
    return load_model(SHIPPED_MODEL)
