"""A diagnosis: arrays for all its flows, and objects that are made from them on demand."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...collectors.records import KINDS, Array, Record
from ...collectors.rows import as_rows, flow_columns
from ...core import SCORES, Cause
from .explaining import explain
from .figures import Figures
from .judging import CAUSES, Basis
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
_BLOCK = 2048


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


def _rounded(value: float | None, digits: int = 0) -> float | None:
    return None if value is None or math.isnan(value) else round(value, digits)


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
        offsets = self._offsets[first : stop + 1].tolist()
        verdicts = as_verdicts(self.verdicts[offsets[0] : offsets[-1]])
        flows = []
        facts = as_rows({"file": [self.name] * (len(offsets) - 1), **flow_columns(self.records[first:stop])})
        for place, (fact, code) in enumerate(zip(facts, self.causes[first:stop].tolist(), strict=True)):
            own = verdicts[offsets[place] - offsets[0] : offsets[place + 1] - offsets[0]]
            if first + place < _LOSSES_JUDGED and fact["retransmitted_packets"]:
                self._add_losses(self.records[first + place], own)
            flows.append(
                FlowDiagnosis(
                    fact["sender"],
                    fact["receiver"],
                    fact["payload_bytes"],
                    CAUSES[code],
                    own,
                    first + place,
                    fact,
                )
            )
        return flows

    def _add_losses(self, record: Record, verdicts: list[Verdict]) -> None:
        concerned = [verdict for verdict in verdicts if verdict.cause in _LOSS_MATTERS]
        if not concerned or not len(packets := self.kept.of(record["id"])[:_PACKETS_JUDGED]):
            return
        from ..losses.evidence import loss_evidence

        losses = loss_evidence(_WithPackets(packets, record))
        last = float(packets["time"][-1])
        for verdict in concerned:
            if sentence := losses.sentence(verdict.start, verdict.end):
                verdict.evidence.append(
                    sentence if verdict.end < last + 1e-3 else f"up to {last:.1f} s, {sentence}"
                )

    def objects(self) -> Iterator[dict[str, Any]]:
        """An object for each flow, as `tcplab diagnose --format jsonl` prints them."""
        return (flow.to_dict() for flow in self)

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
    scores = as_rows(dict(zip(SCORES, rows["scores"].T.round(6) + 0.0, strict=True)))
    columns = [
        rows[name].round(6).tolist()
        for name in ("start", "end", "kind", "cause", "plausible", "basis", "confidence")
    ]
    verdicts = []
    for start, end, kind, code, bits, basis, confidence, figures, five in zip(
        *columns, rows["figures"].tolist(), scores, strict=True
    ):
        cause, plausible, seen = CAUSES[code], list(_members(bits)), Figures(*figures)
        evidence, advice, expected, reason = explain(cause, Basis(basis), plausible, seen)
        verdicts.append(
            Verdict(
                *(start, end, KINDS[kind], cause, plausible, _rounded(confidence, 3), five),
                *(round(seen.bytes), _rounded(seen.throughput), evidence, advice, _rounded(expected), reason),
            )
        )
    return verdicts
