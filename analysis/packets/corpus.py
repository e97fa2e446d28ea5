"""From a dataset's rows back to their packets, and from anyone's captures to unlabelled passages."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...collectors import read_capture
from ...collectors.records import Array
from ...collectors.sequences import Passages, Sequences
from ...core import InputError, words
from ...labeling import Run, open_runs
from ...labeling.rows import stored_periods
from ..training.sources import Data

_NEEDED = "the packet models need folders from 'tcplab run' that still have their captures"
_KEY = ["flow", "view", "start", "end"]


class Found(NamedTuple):
    """The rows of one capture: their places among the rows asked for, and their packets."""

    places: Array
    passages: Passages
    times: Array


def runs_of(data: Data) -> dict[str, Run]:
    """The run behind each row, or an error if any row's capture is missing."""
    if not data.folders:
        raise InputError(f"this dataset has no runs; {_NEEDED}", ", ".join(data.names))
    runs = {run.name: run for folder in data.folders for run in open_runs(folder)}
    wanted = data.rows.reindex(columns=["run", *_KEY])
    gone = [
        name
        for name, view in wanted[["run", "view"]].drop_duplicates().itertuples(index=False)
        if name not in runs or view not in runs[name].captures
    ]
    if gone:
        count = words.count(len(set(gone)), "run")
        raise InputError(
            f"no capture is left of {count}, such as '{gone[0]}'; {_NEEDED}", ", ".join(data.names)
        )
    return runs


def find(data: Data, rows: pd.DataFrame, binned: bool = True, whole: bool = False) -> Iterator[Found]:
    """Read each capture behind `rows` of the data. With `whole`, a passage begins where its flow does."""
    runs, keys = runs_of(data), list(rows.reindex(columns=_KEY).itertuples(index=False, name=None))
    groups: dict[tuple[str, str], list[int]] = defaultdict(list)
    for place, group in enumerate(zip(rows["run"], rows["view"], strict=True)):
        groups[group].append(place)
    for (name, view), places in groups.items():
        run, sequences = runs[name], Sequences(binned)
        capture = read_capture(run.captures[view], observe=sequences)
        ids, flows = {(flow.sender, flow.receiver): flow.id for flow in capture}, run.flows
        # A web flow has many connections under one name, which only the stored periods tell apart.
        owners = {}
        for period in stored_periods(run.folder):
            flow = flows[period["connection"]]
            owners[flow.name, period["view"], period["start"], period["end"]] = ids.get(
                (flow.sender, flow.receiver)
            )
        flow_ids = [owners.get(keys[place]) for place in places]
        if None in flow_ids:
            raise InputError(
                "this run does not hold its dataset's periods; 'tcplab relabel' mends that", run.folder
            )
        starts, ends = np.array([keys[place][2:] for place in places]).T
        passages = sequences.passages(np.array(flow_ids), starts * (not whole), ends)
        yield Found(np.array(places), passages, sequences.times)


def labelled_passages(
    data: Data, rows: pd.DataFrame, progress: Callable[[str], None] = lambda step: None, whole: bool = False
) -> Passages:
    """A passage for each of `rows`."""
    progress(f"reading the captures of {words.count(rows['run'].nunique(), 'run')}")
    places, parts = zip(*(found[:2] for found in find(data, rows, whole=whole)), strict=True)
    return Passages.join(list(parts)).subset(np.argsort(np.concatenate(places)))


def unlabelled_passages(path: Path, warn: Callable[[str], None]) -> list[Passages]:
    """Each flow of a capture, or of each capture in a folder."""
    files = sorted(filter(_is_capture, path.rglob("*"))) if path.is_dir() else [path]
    parts = []
    for file in files:
        try:
            capture = read_capture(file, observe=(sequences := Sequences()), warn=warn)
        except InputError as error:
            if file == path:
                raise
            warn(f"{error}; it is left out of the pre-training")  # such as a folder's one capture of UDP
            continue
        flows = capture.flows[capture.flows["periods_stop"] > capture.flows["periods_begin"]]
        ends = capture.periods["end"][flows["periods_stop"] - 1]
        parts.append(sequences.passages(flows["id"], np.zeros(len(flows)), ends))
    if not any(map(len, parts)):
        hint = " in any file named *.pcap, *.pcapng or *.cap, compressed or not"
        raise InputError(f"no TCP flow with data to pre-train on{hint * path.is_dir()}", path)
    return parts


def _is_capture(path: Path) -> bool:
    return path.is_file() and any(suffix.lower().startswith((".pcap", ".cap")) for suffix in path.suffixes)
