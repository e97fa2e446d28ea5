"""Labelled stretches from a run's captures, cut and measured by the same code as in a diagnosis."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....collectors.features import Measured, Timeline, column_names, measure
from ....collectors.records import Array
from ....labeling.labels import label
from ....labeling.runs import Interval, Run, open_run
from ..judging import Basis, by_rule
from .views import Distortion, distortion

LEAST_PURITY = 0.8
_CROPS = 3  # of each flow, in each view
_SHORTEST_CROP, _FEWEST_ROUNDS = 0.8, 6
_MOST_FLOWS = 3  # of one capture, the largest
_MOST_PERIODS = 6  # of one flow

FACTS = np.dtype(
    [
        *((name, "U64") for name in ("run", "scenario")),
        *((name, "U24") for name in ("case", "path")),
        *((name, "U8") for name in ("congestion_control", "point", "view", "label")),
        *((name, "f4") for name in ("start", "end", "purity")),
        *((name, "?") for name in ("whole", "handshake")),
    ]
)
"""`view` is clean, alone (other flows hidden), rough or cut. A row is a `whole` period or a crop."""


class Examples(NamedTuple):
    matrix: Array
    """The columns are those of `column_names()`."""
    facts: Array

    @classmethod
    def joined(cls, parts: list["Examples"]) -> "Examples":
        empty = cls(np.zeros((0, len(column_names())), np.float32), np.zeros(0, FACTS))
        return cls(*(np.concatenate(arrays) for arrays in zip(empty, *parts, strict=True)))

    def where(self, chosen: Array) -> "Examples":
        return Examples(self.matrix[chosen], self.facts[chosen])


def examples_of(folder: Path) -> Examples:
    """The same for the same run, whatever else is trained on."""
    run = open_run(folder)
    random = np.random.default_rng(zlib.crc32(run.name.encode()))
    parts: list[Examples] = []
    for point, file in run.captures.items() if any(flow.truth for flow in run.flows) else ():
        views: dict[str, Distortion | None] = {"clean": None}
        for view in ("cut", "rough") if point == "sender" else (str(random.choice(["cut", "rough"])),):
            views[view] = distortion(random, cut=view == "cut")
        for view, degrade in views.items():
            measured = measure(file, degrade=degrade, warn=lambda _: None)
            parts += _of_capture(run, measured, point, view, degrade.speed if degrade else 1, random)
    return Examples.joined(parts)


def _of_capture(
    run: Run, measured: Measured, point: str, view: str, speed: int, random: np.random.Generator
) -> Iterator[Examples]:
    capture, known = measured.capture, {(flow.sender, flow.receiver): flow for flow in run.flows}
    controls = {
        (item["sender"], item["receiver"]): item["congestion_control"] for item in run.record["connections"]
    }
    largest = np.argsort(-capture.flows["payload_bytes"], kind="stable")[:_MOST_FLOWS]
    for row in (row for block in measured.blocks(largest) for row in block):
        flow = capture[row]
        if (ends := (flow.sender, flow.receiver)) not in known:
            continue
        truth = [
            item._replace(start=item.start / speed - flow.origin, end=item.end / speed - flow.origin)
            for item in known[ends].truth
        ]
        for alone in (False, True) if view == "clean" and len(capture) > 1 else (random.random() < 0.5,):
            timeline = measured.timeline(np.array([row]), alone)
            starts, stops, _ = measured.stretches(timeline)
            found = _labelled(timeline, starts, stops, truth, random)
            named = {name: run.record[name] or "" for name in ("run", "case", "path")}
            named |= {"scenario": run.record["scenario"]["name"], "congestion_control": controls[ends]}
            named |= {
                "point": point,
                "view": "alone" if alone and view == "clean" and len(capture) > 1 else view,
            }
            for name, value in named.items():
                found.facts[name] = value
            yield found


def _crops(
    timeline: Timeline, starts: Array, stops: Array, truth: list[Interval], random: np.random.Generator
) -> tuple[Array, Array]:
    """Parts of periods such as the search for phases tries: each true phase, and windows at random."""
    shortest = max(_SHORTEST_CROP, _FEWEST_ROUNDS * float(np.nan_to_num(timeline.flows["min_rtt"][0])))
    spans = [(item.start, item.end) for item in truth if item.cause and item.end - item.start > shortest]
    if not spans:
        return starts[:0], stops[:0]
    crops = list(spans) if len(spans) > 1 else []
    for place in random.integers(len(spans), size=_CROPS):
        start, end = spans[place]
        seconds = shortest * ((end - start) / shortest) ** random.random()
        start += random.random() * (end - start - seconds)
        crops.append((start, start + seconds))
    firsts, lasts = np.searchsorted(timeline.starts, np.array(crops).T)
    # A phase never reaches beyond its period.
    owners = np.clip(np.searchsorted(starts, (firsts + lasts) // 2, side="right") - 1, 0, None)
    firsts, lasts = np.maximum(firsts, starts[owners]), np.minimum(lasts, stops[owners])
    return firsts[lasts > firsts], lasts[lasts > firsts]


def _labelled(
    timeline: Timeline, starts: Array, stops: Array, truth: list[Interval], random: np.random.Generator
) -> Examples:
    """Only what the rules would leave to the model."""
    firsts, lasts = _crops(timeline, starts, stops, truth, random)
    whole = np.arange(len(starts) + len(firsts)) < len(starts)
    starts, stops = np.concatenate((starts, firsts)), np.concatenate((stops, lasts))
    open_ = by_rule(timeline, starts, timeline.sums(starts, stops))[1] == Basis.MODEL
    open_ &= ~whole | (np.cumsum(open_) <= _MOST_PERIODS)
    starts, stops = starts[open_], stops[open_]
    facts = np.zeros(len(starts), FACTS)
    facts["whole"], facts["handshake"] = whole[open_], timeline.flows["handshake"][0]
    facts["start"], facts["end"] = timeline.starts[starts], timeline.ends[stops - 1]
    labels = [label(truth, start, end) for start, end in facts[["start", "end"]].tolist()]
    facts["label"], facts["purity"] = [item.cause or "" for item in labels], [item.purity for item in labels]
    matrix = np.array(list(timeline.columns(starts, stops).values()), np.float32).T
    return Examples(matrix, facts).where(~np.isin(facts["label"], ("", "short")))
