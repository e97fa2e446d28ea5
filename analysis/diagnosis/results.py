"""A diagnosis: arrays for all its flows, and objects that are made from them on demand."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import pairwise
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...collectors.records import KINDS, Array, Record
from ...collectors.rows import as_rows, flow_columns
from ...core import SCORES, Cause
from .explaining import explain, few_segments
from .figures import Figures
from .judging import CAUSES, LEAST_SEGMENTS, Basis
from .packets import KeptPackets

if TYPE_CHECKING:
    import pandas as pd

VERDICT = np.dtype(
    [
        *((name, "i8") for name in ("flow", "kind", "cause", "plausible", "basis")),
        *((name, "f8") for name in ("start", "end", "confidence")),
        ("scores", "f8", len(SCORES)),
        ("figures", "f8", len(Figures._fields)),
    ]
)

SHOWN = 10
"""The flows that a table or a page shows one by one, unless told otherwise."""
_LOSSES_JUDGED = 10  # flows
_PACKETS_JUDGED = 50_000  # of each
_LOSS_MATTERS = (Cause.CW, Cause.SB)
_BLOCK = 512
_FEW_PACKETS = int(Basis.FEW_PACKETS)


class Verdict(NamedTuple):
    """On a period, or one phase of it. Times count from the flow's first packet; rates are in bit/s."""

    start: float
    end: float
    kind: str
    cause: Cause
    plausible: list[Cause]
    confidence: float | None
    """The model's share of votes for its best answer; None where a rule decided."""
    scores: dict[str, float | None]
    bytes: int
    throughput: float | None
    evidence: list[str]
    advice: str
    expected_throughput: float | None
    reason: str | None
    """Why the cause is `short` or `unknown`."""

    @property
    def seconds(self) -> float:
        return self.end - self.start


@dataclass(frozen=True)
class FlowDiagnosis:
    sender: str
    receiver: str
    payload_bytes: int
    cause: Cause
    """The one that held longest."""
    periods: list[Verdict]
    rank: int = field(repr=False)
    """Its place in its diagnosis."""
    facts: dict[str, Any] = field(repr=False)
    """What `tcplab scores` reports of the flow: capture point, MSS, lowest RTT, capacity and so on."""

    @property
    def seconds(self) -> float:
        return self.periods[-1].end - self.periods[0].start

    @property
    def throughput(self) -> float | None:
        return 8 * sum(verdict.bytes for verdict in self.periods) / self.seconds if self.seconds > 0 else None

    @property
    def findings(self) -> list[tuple[float, Verdict]]:
        """For each cause, its share of the time and its longest verdict; the flow's own cause comes first."""
        groups: dict[Cause, list[Verdict]] = {self.cause: []}
        for verdict in self.periods:
            groups.setdefault(verdict.cause, []).append(verdict)
        found = [
            (sum(item.seconds for item in group) / self.seconds if self.seconds > 0 else 1 / len(groups),
             max(group, key=lambda item: item.seconds))
            for group in groups.values()
        ]  # fmt: skip
        return [found[0], *sorted(found[1:], key=lambda finding: -finding[0])]

    @property
    def wireshark_filter(self) -> str:
        """A display filter for both directions of the flow's connection."""
        terms = []
        for endpoint in (self.sender, self.receiver):
            address, _, port = endpoint.rpartition(":")
            terms += [
                f"{'ipv6' if ':' in address else 'ip'}.addr == {address.strip('[]')}",
                f"tcp.port == {port}",
            ]
        return " && ".join(terms)

    def to_dict(self) -> dict[str, Any]:
        """The object that `tcplab diagnose --format jsonl` prints."""
        return self.facts | {"cause": self.cause, "periods": [verdict._asdict() for verdict in self.periods]}


class _WithPackets(NamedTuple):
    packets: Array
    record: Record


@cache
def _members(bits: int) -> tuple[Cause, ...]:
    return tuple(cause for place, cause in enumerate(CAUSES) if bits >> place & 1)


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """A capture's flows, largest first. Index it, iterate over it, print it, or take `to_frame()`."""

    paths: list[str]
    records: Array
    """A FLOW row for each flow."""
    verdicts: Array
    """VERDICT rows, flow by flow."""
    warnings: list[str]
    filtered_out: int
    kept: KeptPackets

    @property
    def name(self) -> str:
        return self.paths[0]

    @cached_property
    def _offsets(self) -> Array:
        return np.append(np.flatnonzero(np.diff(self.verdicts["flow"], prepend=-1)), len(self.verdicts))

    @cached_property
    def causes(self) -> Array:
        """For each flow, the cause that held longest, as its place in `Cause`."""
        owners = np.repeat(np.arange(len(self)), np.diff(self._offsets))
        seconds = self.verdicts["end"] - self.verdicts["start"] + 1e-9
        held = np.bincount(owners * len(CAUSES) + self.verdicts["cause"], seconds, len(self) * len(CAUSES))
        return np.asarray(held.reshape(len(self), len(CAUSES)).argmax(axis=1))

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> FlowDiagnosis:
        index = range(len(self))[index]
        return self.flows(index, index + 1)[0]

    def __iter__(self) -> Iterator[FlowDiagnosis]:
        for first in range(0, len(self), _BLOCK):
            yield from self.flows(first, first + _BLOCK)

    def flows(self, first: int, stop: int) -> list[FlowDiagnosis]:
        """The flows from rank `first` up to `stop`."""
        flows = []
        for rank, facts in enumerate(self._objects(first, stop), first):
            cause, verdicts = facts.pop("cause"), [Verdict(**verdict) for verdict in facts.pop("periods")]
            ends = facts["sender"], facts["receiver"]
            flows.append(FlowDiagnosis(*ends, facts["payload_bytes"], cause, verdicts, rank, facts))
        return flows

    def _objects(self, first: int, stop: int) -> Iterator[dict[str, Any]]:
        offsets, records = self._offsets[first : stop + 1], self.records[first:stop]
        verdicts = _as_objects(self.verdicts[offsets[0] : offsets[-1]])
        periods = [verdicts[begin:end] for begin, end in pairwise((offsets - offsets[0]).tolist())]
        for record, own in zip(self.records[first:_LOSSES_JUDGED], periods, strict=False):
            if record["retransmitted_packets"]:
                self._add_losses(record, own)
        causes = [CAUSES[code] for code in self.causes[first:stop].tolist()]
        return as_rows(
            {"file": [self.name] * len(records), **flow_columns(records), "cause": causes, "periods": periods}
        )

    def _add_losses(self, record: Record, verdicts: list[dict[str, Any]]) -> None:
        concerned = [verdict for verdict in verdicts if verdict["cause"] in _LOSS_MATTERS]
        if not concerned or not len(packets := self.kept.of(record["id"])[:_PACKETS_JUDGED]):
            return
        from ..losses.evidence import loss_evidence

        losses = loss_evidence(_WithPackets(packets, record))
        last = float(packets["time"][-1])
        for verdict in concerned:
            if sentence := losses.sentence(verdict["start"], verdict["end"]):
                verdict["evidence"].append(
                    sentence if verdict["end"] < last + 1e-3 else f"up to {last:.1f} s, {sentence}"
                )

    def objects(self) -> Iterator[dict[str, Any]]:
        """An object for each flow, as `tcplab diagnose --format jsonl` prints them."""
        for first in range(0, len(self), _BLOCK):
            yield from self._objects(first, first + _BLOCK)

    def rows(self) -> Iterator[dict[str, Any]]:
        """A flat row for each verdict."""
        for flow in self:
            head: dict[str, Any] = {"file": self.name, "sender": flow.sender, "receiver": flow.receiver}
            head |= {"payload_bytes": flow.payload_bytes, "flow_cause": flow.cause.value}
            for verdict in flow.periods:
                row = head | verdict._asdict() | verdict.scores
                row |= {"cause": verdict.cause.value, "evidence": "; ".join(verdict.evidence)}
                row["plausible"] = [cause.value for cause in verdict.plausible]
                yield {name: row[name] for name in COLUMNS}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each verdict, as `tcplab diagnose --format csv` prints them."""
        import pandas as pd

        numbers = ("confidence", "throughput", "expected_throughput", *SCORES)
        return pd.DataFrame(self.rows(), columns=list(COLUMNS)).astype(dict.fromkeys(numbers, float))

    def write_html(self, path: str | PathLike[str], top: int = SHOWN) -> None:
        """One self-contained page, with graphs for the `top` largest flows."""
        from .page import write_html

        write_html(path, [self], top)

    def summary(self, top: int = SHOWN) -> str:
        """The text that `tcplab diagnose` prints."""
        from .summary import summary

        return summary(self, top)

    def __repr__(self) -> str:
        return self.summary()


COLUMNS = (
    *("file", "sender", "receiver", "payload_bytes", "flow_cause"),
    *(name for field in Verdict._fields for name in (SCORES if field == "scores" else (field,))),
)


def as_verdicts(rows: Array) -> list[Verdict]:
    return [Verdict(**verdict) for verdict in _as_objects(rows)]


def _as_objects(rows: Array) -> list[dict[str, Any]]:
    """The fields of a Verdict for each row. Column by column, since a capture may hold millions of flows."""
    figures = dict(zip(Figures._fields, rows["figures"].T, strict=True))
    causes = [CAUSES[code] for code in rows["cause"].tolist()]
    plausible = [list(_members(bits)) for bits in rows["plausible"].tolist()]
    explanations = [
        few_segments(round(segments))
        if basis == _FEW_PACKETS and segments < LEAST_SEGMENTS
        else explain(causes[at], Basis(basis), plausible[at], Figures(*rows["figures"][at].tolist()))
        for at, (basis, segments) in enumerate(
            zip(rows["basis"].tolist(), figures["segments"].tolist(), strict=True)
        )
    ]
    columns = {
        "start": rows["start"].round(6),
        "end": rows["end"].round(6),
        "kind": [KINDS[kind] for kind in rows["kind"].tolist()],
        "cause": causes,
        "plausible": plausible,
        "confidence": rows["confidence"].round(3),
        "scores": list(as_rows(dict(zip(SCORES, rows["scores"].T.round(6) + 0.0, strict=True)))),
        "bytes": figures["bytes"].round().astype(np.int64),
        "throughput": figures["throughput"].round(),
        "evidence": [item.evidence[:] for item in explanations],
        "advice": [item.advice for item in explanations],
        "expected_throughput": np.array([item.expected for item in explanations], float).round(),
        "reason": [item.reason for item in explanations],
    }
    return list(as_rows(columns))
