"""Each loss in a capture or a run, with its cause by the model and by both rules."""

import math
from collections.abc import Iterator
from typing import Any

from ...collectors.qos.loss_rules import WTCP_K, apply_rules
from ..models import Model
from ..uncertainty.flows import Source, Warn, monitor_qos
from .evidence import CONGESTION, RANDOM, loss_model

COLUMNS = (
    "file",
    "case",
    "flow",
    "sender",
    "receiver",
    "time",
    "seq",
    "cause",
    "chance_random",
    "wtcp",
    "biaz",
)


def list_losses(
    source: Source,
    *,
    receiver: Source | None = None,
    model: Model | Source | None = None,
    warn: Warn | None = None,
) -> Iterator[dict[str, Any]]:
    """A row for each lost segment. The rules answer only where a capture shows the arrivals."""
    chosen = loss_model(model)
    for flow in monitor_qos(source, receiver=receiver, warn=warn):
        lost, identity = flow.segments[flow.segments["lost"]], flow.identity
        if not len(lost):
            continue
        columns = (
            lost["sent"],
            lost["seq"],
            flow.loss_evidence(chosen).chance_random,
            *apply_rules(flow.segments),
        )
        for time, seq, chance, deviation, biaz in zip(*(column.tolist() for column in columns), strict=True):
            yield identity | {
                "time": round(time, 6),
                "seq": seq + 1,  # as Wireshark counts
                "cause": _cause(chance > 0.5),
                "chance_random": round(chance, 4),
                "wtcp": None if math.isnan(deviation) else _cause(deviation < WTCP_K),
                "biaz": None if math.isnan(biaz) else _cause(biaz),
            }


def _cause(is_random: object) -> str:
    return RANDOM if is_random else CONGESTION
