"""From a recorded run to its truth and its rows of the dataset."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core.files import read_json, replacing, write_json
from . import fidelity
from .evidence import Evidence
from .labels import Label, label
from .runs import FORMAT_VERSION, RECORD, ROWS, Run, run_stamp
from .truth import truth

Row = dict[str, Any]


def complete(run: Run) -> None:
    """Work out the truth, the scores and the labels, and store them in the run's folder.

    Where a capture is gone, its stored periods keep their scores and get new labels.
    """
    record = run.record
    record["fault"] = fidelity.fault(record)
    evidence = [Evidence(run, number) for number in range(len(record["connections"]))]
    for connection, counted in zip(record["connections"], evidence, strict=True):
        connection["truth"] = [] if record["fault"] else truth(counted, record["changes"])
    periods = list(_periods(run))
    if gone := record["capture_points"].keys() - run.captures.keys():
        periods += [period for period in stored_periods(run.folder) if period["view"] in gone]
        periods.sort(key=lambda period: list(record["capture_points"]).index(period["view"]))
    flows = run.flows
    for period in periods:
        start, end = period["origin"] + period["start"], period["origin"] + period["end"]
        number = period["connection"]
        found = (
            Label(None, 0.0, record["fault"]) if record["fault"] else label(flows[number].truth, start, end)
        )
        period["labels"] = {
            "label": found.cause,
            "purity": round(found.purity, 4),
            "truth_reason": found.reason,
        }
        if len(evidence[number].time):
            period["labels"] |= {
                f"truth_{name}": value for name, value in evidence[number].summary(start, end).items()
            }
    with replacing(run.folder / ROWS) as draft:
        draft.write_text(json.dumps(run_stamp() | {"periods": periods}, allow_nan=False), encoding="utf-8")
    write_json(run.folder / RECORD, record)


def stored_periods(folder: Path) -> list[Row]:
    return list(read_json(folder / ROWS, "run", FORMAT_VERSION)["periods"])


def _periods(run: Run) -> Iterator[Row]:
    """From the packets alone, and by the same code as a diagnosis."""
    from ..collectors.features import describe_flows

    numbers = {
        (item["sender"], item["receiver"]): number for number, item in enumerate(run.record["connections"])
    }
    for point, file in run.captures.items():
        for flow in describe_flows(file, joined=True) if numbers else ():
            if (number := numbers.get((flow["sender"], flow["receiver"]))) is None:
                continue
            for period in flow["periods"]:
                place = {key: period.pop(key) for key in ("start", "end", "kind")}
                values = {name: _rounded(value) for name, value in period.items()}
                yield {
                    "connection": number,
                    "view": point,
                    "origin": flow["origin"],
                    **place,
                    "values": values,
                }


def _rounded(value: float) -> float | None:
    """Further digits are noise, and would triple the size of a dataset."""
    return float(f"{value:.4g}") if math.isfinite(value) else None


def rows(run: Run) -> Iterator[Row]:
    record = run.record
    for period in stored_periods(run.folder):
        connection = record["connections"][period["connection"]]
        flow = record["flows"][connection["flow"]]
        yield {
            "run": run.name,
            "scenario": record["scenario"]["name"],
            "flow": flow["name"],
            "view": period["view"],
            **{key: period[key] for key in ("start", "end", "kind")},
            **period["values"],
            **period["labels"],
            "param_seed": record["seed"],
            "param_case": record["case"],
            "param_path": record["path"],
            "param_congestion_control": connection["congestion_control"],
            **{f"param_{key}": flow[key] for key in ("expect", "rate", "rtt", "queue")},
            **{f"param_{path}": value for path, value in record["parameters"].items()},
        }
