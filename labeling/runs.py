"""A run's folder: its captures, its counters, and the record of what was set up and what was true."""

import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np
from isal import igzip
from isal.igzip_lib import IsalError
from numpy.typing import NDArray

from ..core import InputError
from ..core.drops import DropReason
from ..core.files import read_json, stamp

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
RECORD, COUNTERS, ROWS, CAPTURE_SUFFIX = "run.json", "counters.npz", "rows.json", ".pcap.gz"

QUEUE_SAMPLE = np.dtype(
    [("time", "f8"), ("lane", "i4"), ("backlog", "i8"), ("busy", "f8"),
     ("served", "i8"), ("dropped", "i8"), ("marked", "i8")]
)  # fmt: skip
DROP = np.dtype(
    [("time", "f8"), ("lane", "i4"), ("flow", "i4"), ("seq", "i8"), ("payload", "i4"), ("reason", "i4")]
)  # fmt: skip


def run_stamp() -> dict[str, Any]:
    return stamp("run", FORMAT_VERSION)


def write_counters(folder: Path, **arrays: Any) -> None:
    np.savez_compressed(folder / COUNTERS, **arrays)


class Interval(NamedTuple):
    start: float
    end: float
    cause: str | None
    reason: str


@dataclass(frozen=True)
class LabFlow:
    """One TCP connection of a run. A web flow has many, all under its name."""

    name: str
    number: int
    """The position in the record's `flows`."""
    sender: str
    receiver: str
    truth: list[Interval]


@dataclass(frozen=True)
class Run:
    """All times are seconds since the epoch, as in the captures."""

    folder: Path
    record: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.record["run"])

    @property
    def captures(self) -> dict[str, Path]:
        """By capture point; empty if the campaign did not keep them."""
        files = {point: self.folder / f"{point}{CAPTURE_SUFFIX}" for point in self.record["capture_points"]}
        return {point: file for point, file in files.items() if file.exists()}

    def check_captures(self) -> None:
        """The reader makes the best of a capture that is cut short, but its rows must not replace whole ones."""
        for file in self.captures.values():
            try:
                with igzip.open(file) as stream:
                    while stream.read(1 << 20):
                        pass
            except (EOFError, igzip.BadGzipFile, IsalError):  # type: ignore[misc]  # its stub is no class
                raise InputError("this capture is damaged; delete it, and its rows are kept", file) from None

    @property
    def flows(self) -> list[LabFlow]:
        return [
            LabFlow(
                self.record["flows"][connection["flow"]]["name"],
                connection["flow"],
                connection["sender"],
                connection["receiver"],
                [Interval(*interval) for interval in connection["truth"]],
            )
            for connection in self.record["connections"]
        ]

    @cached_property
    def counters(self) -> dict[str, NDArray[Any]]:
        try:
            with np.load(self.folder / COUNTERS) as stored:
                return {name: stored[name] for name in ("tcp_info", "queues", "served_by_flow", "drops")}
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"the run's counters cannot be read: {error}", self.folder / COUNTERS) from None

    @property
    def tcp_info(self) -> "pd.DataFrame":
        """The sending kernel's view, in bytes and seconds; `cwnd`, `ssthresh` and `unacked` count segments."""
        table = self._table("tcp_info")
        table["flow"] = table["connection"].map(dict(enumerate(flow.name for flow in self.flows)))
        table["in_flight"] = (
            table["unacked"] - table["sacked"] - table["lost"] + table["resending"]
        ) * table["mss"]
        return table

    @property
    def queues(self) -> "pd.DataFrame":
        """`backlog` in bytes, and running totals: `busy` seconds, bytes `served` and `served_<flow>`, packets."""
        table = self._table("queues")
        for flow, served in zip(self.record["flows"], self.counters["served_by_flow"].T, strict=False):
            table[f"served_{flow['name']}"] = served
        return table

    @property
    def drops(self) -> "pd.DataFrame":
        """Every dropped packet. `seq` is TCP's own 32-bit number, and an ACK has no `payload`."""
        table = self._table("drops")
        table["flow"] = table["flow"].map(dict(enumerate(flow["name"] for flow in self.record["flows"])))
        table["reason"] = table["reason"].map({reason.value: reason.name.lower() for reason in DropReason})
        return table

    def _table(self, name: str) -> "pd.DataFrame":
        import pandas as pd

        table = pd.DataFrame(self.counters[name])
        if "lane" in table:
            table["link"] = table["lane"].map(
                {lane["lane"]: lane["name"] for lane in self.record["topology"]["lanes"]}
            )
        return table


class _StoredRecord(dict[str, Any]):
    """A key that is missing is the file's fault, whichever reader asks for it."""

    file: Path

    def __missing__(self, key: str) -> NoReturn:
        raise InputError(f"this run is damaged: it lacks '{key}'", self.file)


def open_run(folder: str | PathLike[str]) -> Run:
    if not Path(folder, RECORD).is_file():
        raise InputError(f"not a run's folder, which holds {RECORD}; they are in a dataset's runs/", folder)
    record = _StoredRecord(read_json(Path(folder, RECORD), "run", FORMAT_VERSION))
    record.file = Path(folder, RECORD)
    return Run(Path(folder), record)


def run_folders(dataset: str | PathLike[str]) -> list[Path]:
    return sorted(record.parent for record in Path(dataset, "runs").glob(f"*/{RECORD}"))


def open_runs(dataset: str | PathLike[str]) -> Iterator[Run]:
    if not Path(dataset, "runs").is_dir():
        raise InputError("not the output of 'tcplab run': it has no folder runs/", dataset)
    return map(open_run, run_folders(dataset))
