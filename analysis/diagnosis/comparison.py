"""Two captures of the same transfers, before and after a change."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

from .results import SHOWN, Diagnosis, FlowDiagnosis
from .summary import aligned, details, largest_and_rest, throughput_text

if TYPE_CHECKING:
    import pandas as pd


class Pair(NamedTuple):
    before: FlowDiagnosis | None
    after: FlowDiagnosis | None

    @property
    def speed_up(self) -> float | None:
        old, new = (flow and flow.throughput for flow in self)
        return new / old if old and new else None

    @property
    def cells(self) -> tuple[str, ...]:
        """The sender's and receiver's address, the state before and after, and the change."""
        flow = self.after or self.before
        assert flow
        states = (f"{throughput_text(side)}, {side.cause.words}" if side else "absent" for side in self)
        change = f"{self.speed_up:,.2f}x" if self.speed_up else "-"
        return _host(flow.sender), _host(flow.receiver), *states, change


def _host(endpoint: str) -> str:
    return endpoint.rpartition(":")[0]


# From the surest sign that two flows are the same transfer to the weakest. One port is new each time.
_LIKENESSES: tuple[Callable[[FlowDiagnosis], object], ...] = (
    lambda flow: (flow.sender, flow.receiver),
    lambda flow: (flow.sender, _host(flow.receiver)),
    lambda flow: (_host(flow.sender), flow.receiver),
    lambda flow: (_host(flow.sender), _host(flow.receiver)),
)


@dataclass(frozen=True, repr=False)
class Comparison:
    before: Diagnosis
    after: Diagnosis
    pairs: list[Pair]

    def rows(self) -> Iterator[dict[str, Any]]:
        for pair in self.pairs:
            row = {
                f"{name}_{side}": getattr(flow, name, None)
                for name in ("sender", "receiver", "payload_bytes", "cause", "throughput")
                for side, flow in pair._asdict().items()
            }
            yield row | {"speed_up": pair.speed_up}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows())

    def write_html(self, path: str | PathLike[str]) -> None:
        """One self-contained page, with the graphs of each pair on the same scales."""
        from .page import write_comparison

        write_comparison(path, self)

    def __repr__(self) -> str:
        rows = [(str(number), *pair.cells) for number, pair in enumerate(self.pairs, 1)]
        lines = aligned([("#", "sender", "receiver", "before", "after", "change"), *rows], right=(0, 5))
        for number, pair in enumerate(self.pairs, 1):
            if pair.after:
                lines += ["", *details(f"{number}. now", pair.after)]
        return "\n".join(lines)


def compare(before: Diagnosis, after: Diagnosis, top: int = SHOWN) -> Comparison:
    """Pair the `top` largest flows of two diagnoses by their endpoints, and like ones by size."""
    old, new = (largest_and_rest(diagnosis, top)[0] for diagnosis in (before, after))
    partners: dict[int, FlowDiagnosis] = {}
    # Two captures of one transfer each are of the same transfer, even if the addresses have changed.
    for likeness in (lambda _: True,) if len(old) == len(new) == 1 else _LIKENESSES:
        waiting: dict[object, list[FlowDiagnosis]] = {}
        for flow in reversed(new):
            waiting.setdefault(likeness(flow), []).append(flow)
        for rank, flow in enumerate(old):
            if rank not in partners and waiting.get(likeness(flow)):
                partners[rank] = waiting[likeness(flow)].pop()
        taken = set(map(id, partners.values()))
        new = [flow for flow in new if id(flow) not in taken]
    pairs = [Pair(flow, partners.get(rank)) for rank, flow in enumerate(old)]
    return Comparison(before, after, pairs + [Pair(None, flow) for flow in new])
