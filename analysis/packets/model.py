"""A trained packet network as a model file's content."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...collectors.records import Array, Record
from ...collectors.sequences import BINS, FIELDS, VERSION, WINDOW_PACKETS, Sequences
from ...core import InputError
from ..models import Model
from . import MODELS
from .learning import load_weights, shares
from .networks import Classifier, repeatable


@dataclass(frozen=True, kw_only=True, eq=False)
class PacketModel(Model):
    """It reads no columns, but `Sequences.windows`. Its `extras` are its weights, under PyTorch's names."""

    kind: ClassVar[str] = "packets"

    features: tuple[str, ...] = ()
    name: str
    tokens_version: int = VERSION

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name not in MODELS:
            raise ValueError(f"there is no network '{self.name}'")
        if self.tokens_version != VERSION:
            raise ValueError(
                f"it reads tokens of version {self.tokens_version}, and this tcplab makes {VERSION}"
            )
        if not all(array.dtype == np.float32 and np.isfinite(array).all() for array in self.extras.values()):
            raise ValueError("some of its weights are not numbers")
        self.network  # noqa: B018

    @cached_property
    def network(self) -> Classifier:
        with repeatable():
            network = Classifier(self.name, WINDOW_PACKETS, len(self.classes))
        try:
            load_weights(network, self.extras)
        except RuntimeError:
            raise ValueError(f"its weights are not those of a {self.name} network") from None
        return network

    def predict_proba(self, matrix: ArrayLike) -> NDArray[np.float64]:
        windows = np.asarray(matrix)
        if windows.shape[2:] != (WINDOW_PACKETS, len(FIELDS)) or not np.isin(windows, range(BINS)).all():
            raise InputError(
                f"a packet model reads windows of {WINDOW_PACKETS} tokens, from Sequences.windows"
            )
        return shares(self.network, windows) if windows.size else np.zeros((len(windows), len(self.classes)))

    def predict_stretches(self, packets: Array, record: Record, starts: Array, ends: Array) -> Array:
        """Class probabilities for stretches of one flow, given all of its packets."""
        flow_ids = np.full(len(starts), record["id"])
        return self.predict_proba(Sequences.of_flow(packets, record).windows(flow_ids, starts, ends))
