"""The losses that a lab run's capture shows, each with the reason for which the emulator dropped it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...collectors.qos.loss_rules import apply_rules
from ...collectors.qos.segments import SEQUENCE_SPACE, sent_segments
from ...collectors.records import Array
from ...collectors.results import Flow, read_capture
from ...labeling.runs import Run
from .features import loss_features

NOT_DROPPED = "not dropped"


def labelled_losses(run: Run) -> Iterator[pd.DataFrame]:
    """A table for each flow at each capture point: a row a loss, with `reason`, the rules and `feature_*`."""
    drops = run.drops
    drops = drops[drops["payload"] > 0]
    if drops.empty:
        return
    names = {(flow.sender, flow.receiver): flow.name for flow in run.flows}
    for point, path in run.captures.items() if names else ():
        for flow in read_capture(path, keep_packets=True):
            segments = sent_segments(flow.packets, flow.record)
            if (name := names.get((flow.sender, flow.receiver))) is None or not segments["lost"].any():
                continue
            deviation, biaz = apply_rules(segments)
            features = loss_features(segments, flow.record)
            yield pd.DataFrame(
                {
                    "run": run.name,
                    "point": point,
                    "flow": name,
                    "cross_traffic": len(run.record["flows"]) > 1,
                    "reason": drop_reasons(segments[segments["lost"]], flow, drops[drops["flow"] == name]),
                    "wtcp_deviation": deviation,
                    "biaz": biaz,
                    **{key: values.astype(np.float32) for key, values in features.items()},
                }
            )


def drop_reasons(lost: Array, flow: Flow, drops: pd.DataFrame) -> list[str]:
    """The n-th loss of a sequence number is its n-th drop."""
    logged: dict[int, list[str]] = {}
    for seq, reason in zip(drops["seq"][::-1], drops["reason"][::-1], strict=True):
        logged.setdefault(seq, []).append(reason)
    on_the_wire = (lost["seq"] + int(flow.record["first_seq"])) % SEQUENCE_SPACE
    return [logged[seq].pop() if logged.get(seq) else NOT_DROPPED for seq in on_the_wire.tolist()]
