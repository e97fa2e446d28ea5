"""A run's flows in a few numbers each, from the kernel's and the queues' counters."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ... import labeling
from ...core import Cause, InputError
from ...labeling import LabFlow, Run
from ...labeling.fidelity import fault
from ...labeling.runs import RECORD

SETTLING = 0.25
"""The share of each flow that is left out at its start, where slow start is."""


@dataclass(frozen=True)
class Measures:
    """In bit/s, seconds and bytes. Only `goodput` and `queue` are known of a flow that is not plain TCP."""

    flow: str
    link_rate: float
    base_rtt: float
    goodput: float = math.nan
    queue: float = math.nan
    rtt: float = math.nan
    max_rtt: float = math.nan
    flight: float = math.nan
    cwnd: float = math.nan
    rwnd: float = math.nan
    resent: float = math.nan
    cause: str | None = None


def cause_label(cause: Cause) -> str:
    return cause.value if cause.words == cause.value else f"{cause.value}: {cause.words}"


def _growth(counter: "pd.Series[Any]") -> float:
    return float(counter.iloc[-1] - counter.iloc[0])


def _settled(table: pd.DataFrame) -> pd.DataFrame:
    if table.empty:
        return table
    since = float(table["time"].iloc[0]) + SETTLING * _growth(table["time"])
    return table[table["time"] >= since]


@dataclass(frozen=True)
class MeasuredRun:
    run: Run

    @property
    def scenario(self) -> str:
        return str(self.run.record["scenario"]["name"])

    @property
    def case(self) -> str:
        """Its name under `cases`, or else its scenario's."""
        return str(self.run.record["case"] or self.scenario)

    @property
    def fault(self) -> str | None:
        """Why its links or capture are not to be trusted, if so."""
        return fault(self.run.record)

    @cached_property
    def connections(self) -> dict[str, LabFlow]:
        """The flows that are one TCP connection each."""
        described = self.run.record["flows"]
        return {flow.name: flow for flow in self.run.flows if described[flow.number]["kind"] == "tcp"}

    @cached_property
    def flows(self) -> list[Measures]:
        kernel, queues = self.run.tcp_info, self.run.queues
        return [self._measure(flow, kernel, queues) for flow in self.run.record["flows"]]

    def _measure(self, flow: dict[str, Any], kernel: pd.DataFrame, queues: pd.DataFrame) -> Measures:
        name, link = flow["name"], queues[queues["link"] == flow["bottleneck"]]
        given = name, flow["rate"], flow["rtt"]
        if name not in self.connections:
            link = _settled(link)
            if len(link) < 2:
                return Measures(*given)
            goodput = 8 * _growth(link[f"served_{name}"]) / _growth(link["time"])
            return Measures(*given, goodput, link["backlog"].mean())
        samples = _settled(kernel[kernel["flow"] == name])
        if len(samples) < 2:
            return Measures(*given)
        start, end = samples["time"].iloc[[0, -1]]
        # SACKed data has arrived too; without it, a loss at either end would shift a whole window.
        delivered = samples["bytes_acked"] + samples["sacked"] * samples["mss"]
        return Measures(
            *given,
            goodput=8 * _growth(delivered) / (end - start),
            queue=link["backlog"][link["time"].between(start, end)].mean(),
            rtt=samples["rtt"].mean(),
            max_rtt=samples["rtt"].max(),
            flight=samples["in_flight"].mean(),
            cwnd=np.mean(samples["cwnd"] * samples["mss"]),
            rwnd=samples["rwnd"].mean(),
            resent=_growth(samples["bytes_retransmitted"]) / max(_growth(samples["bytes_sent"]), 1),
            cause=labeling.label(self.connections[name].truth, start, end).cause,
        )


def measure_runs(folder: str | PathLike[str]) -> Iterator[MeasuredRun]:
    """The run in `folder`, or all that `tcplab run` wrote there."""
    path = Path(folder)
    if not path.is_dir():
        raise InputError("there is no such folder; name one that 'tcplab run' wrote, or a run in it", path)
    return map(
        MeasuredRun, [labeling.open_run(path)] if (path / RECORD).exists() else labeling.open_runs(path)
    )
