"""Goodput and fairness of senders behind a lossy hop, from the runs of the scenario `wireless-senders`."""

from os import PathLike
from typing import Any

import pandas as pd

from ..analysis.runplots.measures import SETTLING
from ..core import InputError
from ..labeling.fidelity import fault
from ..labeling.runs import Run, open_runs

_LOSS = "topology.last_hop.loss"


def compare_senders(dataset: str | PathLike[str]) -> pd.DataFrame:
    """A row for each sender (a case of the scenario) and loss rate, with medians over the runs.

    `goodput` is the share of the bottleneck's rate that reaches the receiver when the sender is alone. Beside
    a rival it gets `shared_goodput`, and `fairness` is Jain's index: 1 if both get the same, 0.5 if one starves.
    """
    runs = (run for run in open_runs(dataset) if run.record["case"] and _LOSS in run.record["varied"])
    rows = [_row(run) for run in runs if not fault(run.record) and _is_comparison(run)]
    if not rows:
        raise InputError(
            "holds no comparison of senders; record one with 'tcplab run wireless-senders'", dataset
        )
    columns = ["sender", "loss_percent", "goodput", "shared_goodput", "rival_goodput", "fairness"]
    return pd.DataFrame(rows, columns=columns).groupby(columns[:2], as_index=False).median()


def _is_comparison(run: Run) -> bool:
    return bool(run.record["flows"][0]["name"] == "sender")


def _row(run: Run) -> dict[str, Any]:
    shares = own, *rivals = [_goodput(run, flow) for flow in run.record["flows"]]
    setting = {"sender": run.record["case"], "loss_percent": run.record["parameters"][_LOSS]}
    if not rivals:
        return setting | {"goodput": own}
    fairness = sum(shares) ** 2 / (len(shares) * sum(share**2 for share in shares))
    return setting | {"shared_goodput": own, "rival_goodput": sum(rivals), "fairness": fairness}


def _goodput(run: Run, flow: dict[str, Any]) -> float:
    """Frames that left the flow's last link, by the links' own counters, so that TCP and UDP count alike."""
    start = run.record["started"] + SETTLING * (run.record["ended"] - run.record["started"])
    queues, drops = run.queues, run.drops
    link = queues[(queues["link"] == flow["bottleneck"]) & (queues["time"] >= start)]
    served, seconds = (
        float(link[name].iloc[-1] - link[name].iloc[0]) for name in (f"served_{flow['name']}", "time")
    )
    beyond = drops["lane"].isin(flow["forward"]) & (drops["link"] != flow["bottleneck"])
    lost = int((beyond & (drops["flow"] == flow["name"]) & (drops["time"] >= start)).sum())
    return float(8 * (served - lost * flow["frame"]) / seconds / flow["rate"])
