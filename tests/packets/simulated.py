"""Simulated transfers whose limits are known, as captures and as a campaign's folder."""

import gzip
import json

import numpy as np
import pandas as pd

from tcplab.collectors import read_capture
from tcplab.collectors.sequences import Sequences
from tcplab.core import SCORES
from tcplab.labeling.runs import run_stamp
from tcplab.workflows.bench._traffic import Transfer, frames, seen_at, write

CAUSES = ("ub", "sb", "rw", "cw")


def transfer(cause, seed, segments=700):
    random = np.random.default_rng(seed)
    rate, rtt = random.uniform(6e6, 12e6), random.uniform(0.03, 0.05)
    limit = {
        "ub": {},
        "sb": {"share": 0.4},
        "rw": {"window": int(0.4 * rate * rtt / 8)},
        "cw": {"loss": 0.03},
    }
    return Transfer(segments, rate, rtt, queue=120, seed=seed, **limit[cause])


def write_capture(path, transfer):
    events, times = seen_at(transfer.simulate(), "sender")
    with (gzip.open if path.suffix == ".gz" else open)(path, "wb") as file:
        write(file, iter([(frames(events), times)]))
    return path


def tokens_of(path, binned=True):
    """Of the capture's first flow."""
    sequences = Sequences(binned)
    capture = read_capture(path, observe=sequences)
    passages = sequences.passages([capture[0].id], [0], [1e9])
    return passages.tokens[passages.knots[0, 0] : passages.knots[0, -1]]


def write_campaign(folder, runs):
    rows = []
    for number in range(runs):
        cause, name = CAUSES[number % 4], f"run-{number:03}"
        (run := folder / "runs" / name).mkdir(parents=True)
        flow = read_capture(write_capture(run / "sender.pcap.gz", transfer(cause, number)))[0]
        period = max(flow.periods, key=lambda period: period.end - period.start)
        place = {"view": "sender", "start": period.start, "end": period.end, "kind": "bulk"}
        connection = {"flow": 0, "sender": flow.sender, "receiver": flow.receiver, "truth": []}
        record = {"run": name, "capture_points": ["sender"], "flows": [{"name": "download"}]}
        (run / "run.json").write_text(json.dumps(run_stamp() | record | {"connections": [connection]}))
        (run / "rows.json").write_text(json.dumps(run_stamp() | {"periods": [place | {"connection": 0}]}))
        rows.append(
            {"run": name, "flow": "download", **place, "label": cause, "purity": 1.0, **period.scores}
        )
    pd.DataFrame(rows).astype(dict.fromkeys(SCORES, float)).to_parquet(folder / "dataset.parquet")
    return folder
