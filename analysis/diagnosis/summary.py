"""A diagnosis as text: a table of the largest flows, the rest summed up, and then evidence and advice."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...core import Cause, words
from ..uncertainty.credal import in_words
from .judging import CAUSES
from .results import SHOWN, Diagnosis, FlowDiagnosis, Verdict

WIDTH = 100
_SMALL_SHARE, _SMALL_BYTES = 0.01, 100_000
_WORTH_TELLING = 0.1  # of a flow's time
_MOST_CHANGES = 8


class Rest(NamedTuple):
    """The flows of one cause that are not shown one by one."""

    cause: Cause
    flows: int
    payload_bytes: int


def largest_and_rest(diagnosis: Diagnosis, top: int) -> tuple[list[FlowDiagnosis], list[Rest]]:
    """A flow that is small, by itself and beside the largest, is summed up unless `top` is raised."""
    sizes = diagnosis.records["payload_bytes"]
    shown = min(top, len(sizes))
    if shown and top <= SHOWN:
        shown = min(shown, int((sizes >= min(_SMALL_SHARE * sizes[0], _SMALL_BYTES)).sum()))
    codes = diagnosis.causes[shown:]
    counts, totals = np.bincount(codes), np.bincount(codes, sizes[shown:])
    rest = [
        Rest(CAUSES[code], int(counts[code]), int(totals[code]))
        for code in np.argsort(-totals)
        if counts[code]
    ]
    return diagnosis.flows(0, shown), rest


def aligned(rows: Sequence[Sequence[str]], right: Sequence[int]) -> list[str]:
    """The lines of a table whose columns `right` hold quantities."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if place in right else cell.ljust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


def headline(share: float, verdict: Verdict) -> str:
    text = verdict.cause.words
    if share < 0.95:
        text += f", {share:.0%} of the time"
    if not verdict.reason and (
        others := [cause for cause in verdict.plausible if cause is not verdict.cause]
    ):
        text += f" (or else {in_words(others)})"
    return text


def worth_telling(flow: FlowDiagnosis) -> list[tuple[float, Verdict]]:
    first, *others = flow.findings
    return [first, *(finding for finding in others if finding[0] >= _WORTH_TELLING)]


def _labelled(label: str, text: str) -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=f"   {label:<9} ", subsequent_indent=" " * 13, break_on_hyphens=False
    )


def _timeline(flow: FlowDiagnosis) -> Iterator[str]:
    runs = [(cause, list(group)) for cause, group in groupby(flow.periods, lambda verdict: verdict.cause)]
    if len(runs) > 1:
        parts = [
            f"{group[0].start:.1f}-{group[-1].end:.1f} s {cause.words}"
            for cause, group in runs[:_MOST_CHANGES]
        ]
        more = [f"and {len(runs) - _MOST_CHANGES:,} more"] * (len(runs) > _MOST_CHANGES)
        yield _labelled("timeline", ", ".join(parts + more))


def details(title: str, flow: FlowDiagnosis) -> Iterator[str]:
    for place, (share, verdict) in enumerate(worth_telling(flow)):
        yield f"{'   also' if place else title} {headline(share, verdict)}"
        yield (
            _labelled("reason", verdict.reason)
            if verdict.reason
            else _labelled("evidence", "; ".join(verdict.evidence))
        )
        yield _labelled("advice", verdict.advice)
        if verdict.expected_throughput:
            yield _labelled("expect", f"up to {words.rate(verdict.expected_throughput)}")
    yield from _timeline(flow)


def throughput_text(flow: FlowDiagnosis) -> str:
    return "-" if flow.throughput is None else words.rate(flow.throughput)


def summary(diagnosis: Diagnosis, top: int) -> str:
    if not len(diagnosis):
        return "no flows"
    flows, rest = largest_and_rest(diagnosis, top)
    rows = [("#", "sender", "receiver", "size", "time", "throughput", "cause")]
    for number, flow in enumerate(flows, 1):
        amounts = words.size(flow.payload_bytes), words.duration(flow.seconds), throughput_text(flow)
        rows.append((str(number), flow.sender, flow.receiver, *amounts, flow.cause.words))
    rows += [
        (
            "",
            words.count(group.flows, "smaller flow"),
            "",
            words.size(group.payload_bytes),
            "",
            "",
            group.cause.words,
        )
        for group in rest
    ]
    lines = aligned(rows, right=(0, 3, 4, 5))
    for number, flow in enumerate(flows, 1):
        lines += ["", *details(f"{number}.", flow)]
    return "\n".join(lines)
