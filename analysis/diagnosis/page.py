"""A diagnosis, or a comparison of two, as one HTML page with graphs."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...core import Cause, InputError
from ..pages.frame import write_page
from .graphs import graphs_of
from .packets import can_read_again, read_thinned
from .results import SHOWN, Diagnosis, FlowDiagnosis
from .summary import headline, largest_and_rest, throughput_text, worth_telling

if TYPE_CHECKING:
    from .comparison import Comparison

_TEMPLATE = Path(__file__).with_name("diagnosis.html")


class Card(NamedTuple):
    """What the page shows of one flow."""

    flow: FlowDiagnosis
    graphs: dict[str, Any]
    remark: str | None


def check_page_path(path: str | PathLike[str]) -> None:
    """`--html *.pcap`, with the page's name forgotten, would otherwise write over a capture."""
    path = Path(path)
    if path.is_dir():
        raise InputError("this is a folder; name the page, like diagnosis.html", path)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError("the page's name must end in .html", path)


def _cards(diagnosis: Diagnosis, flows: list[FlowDiagnosis]) -> list[Card]:
    records = diagnosis.records[[flow.rank for flow in flows]]
    whole = diagnosis.kept.complete or can_read_again(diagnosis.paths)
    if whole and not diagnosis.kept.complete:
        packets = read_thinned(diagnosis.paths, records)
    else:
        packets = [diagnosis.kept.of(record["id"]) for record in records]
    remark = (
        None if whole else "A long capture from a pipe has graphs of its first part only; give it as a file."
    )
    cards = []
    for flow, record, own in zip(flows, records, packets, strict=True):
        graphs = graphs_of(own, record, flow.periods[-1].end)
        graphs["periods"] = [(verdict.start, verdict.end, verdict.cause.value) for verdict in flow.periods]
        cards.append(Card(flow, graphs, remark))
    return cards


def _write(path: str | PathLike[str], **values: Any) -> None:
    check_page_path(path)
    looks = {cause.value: (cause.words, cause.colour) for cause in Cause}
    helpers = {"headline": headline, "worth_telling": worth_telling, "throughput_text": throughput_text}
    write_page(Path(path), _TEMPLATE, looks=looks, **helpers, **values)


def write_html(path: str | PathLike[str], diagnoses: Sequence[Diagnosis], top: int = SHOWN) -> None:
    """One self-contained page for several captures, with graphs for the `top` largest flows of each."""
    captures = []
    for diagnosis in diagnoses:
        flows, rest = largest_and_rest(diagnosis, top)
        captures.append((diagnosis, _cards(diagnosis, flows), rest))
    name = Path(diagnoses[0].name).name if len(diagnoses) == 1 else f"{len(diagnoses):,} captures"
    _write(path, name=name, captures=captures, pairs=())


def write_comparison(path: str | PathLike[str], comparison: "Comparison") -> None:
    before, after = (
        iter(_cards(diagnosis, [flow for pair in comparison.pairs if (flow := pair[side])]))
        for side, diagnosis in enumerate((comparison.before, comparison.after))
    )
    pairs = [(pair, pair.before and next(before), pair.after and next(after)) for pair in comparison.pairs]
    name = f"{Path(comparison.after.name).name} against {Path(comparison.before.name).name}"
    _write(path, name=name, captures=(), pairs=pairs)
