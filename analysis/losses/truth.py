"""The losses that a lab run's capture shows, each with the reason for which the emulator dropped it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ...collectors.qos.loss_rules import apply_rules
from ...collectors.qos.pairing import pair_flows
from ...collectors.qos.segments import SEQUENCE_SPACE, paired_segments, sent_segments
from ...collectors.records import Array
from ...collectors.results import Flow, read_capture
from ...labeling.runs import Run
from .features import loss_features

NOT_DROPPED = "not dropped"


def labelled_losses(run: Run) -> Iterator[pd.DataFrame]:
    """A table for each flow and view: a row a loss, with its `reason`, the rules' answers and `feature_*`."""
    drops = run.drops
    drops = drops[drops["payload"] > 0]
    for point, name, flow, segments in _views(run) if len(drops) else ():
        if segments["lost"].any():
            deviation, biaz = apply_rules(segments)
            features = loss_features(segments, flow.record)
            yield pd.DataFrame(
                {
                    "run": run.name,
                    "point": point,
                    "flow": name,
                    "cross_traffic": len(run.record["flows"]) > 1,
                    "drop_tail": all(map(_drops_only_when_full, run.record["topology"]["lanes"])),
                    "reason": drop_reasons(segments[segments["lost"]], flow, drops[drops["flow"] == name]),
                    "wtcp_deviation": deviation,
                    "biaz": biaz,
                    **{key: values.astype(np.float32) for key, values in features.items()},
                }
            )


def _drops_only_when_full(lane: dict[str, Any]) -> bool:
    return bool(lane["discipline"] == "fifo" and not lane["policer_rate"])


def _views(run: Run) -> Iterator[tuple[str, str, Flow, Array]]:
    """Each flow's segments as each capture shows them, and as those of both ends show them together."""
    names = {(flow.sender, flow.receiver): flow.name for flow in run.flows}
    captures = {point: read_capture(path, keep_packets=True) for point, path in run.captures.items()}
    for point, capture in captures.items():
        for flow, far in pair_flows(capture, captures.get("receiver", ()) if point == "sender" else ()):
            if name := names.get((flow.sender, flow.receiver)):
                yield point, name, flow, sent_segments(flow.packets, flow.record)
                if far:
                    yield (
                        "both",
                        name,
                        flow,
                        paired_segments(flow.packets, flow.record, far.packets, far.record),
                    )


def drop_reasons(lost: Array, flow: Flow, drops: pd.DataFrame) -> list[str]:
    """The n-th loss of a sequence number is its n-th drop."""
    logged: dict[int, list[str]] = {}
    for seq, reason in zip(drops["seq"][::-1], drops["reason"][::-1], strict=True):
        logged.setdefault(seq, []).append(reason)
    on_the_wire = (lost["seq"] + int(flow.record["first_seq"])) % SEQUENCE_SPACE
    return [logged[seq].pop() if logged.get(seq) else NOT_DROPPED for seq in on_the_wire.tolist()]
