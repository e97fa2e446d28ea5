"""A run's network as a diagram, with the first flow's path as its top line."""

from collections import Counter
from typing import Any

from ...core import words
from ..pages.figures import FAINT, INK, MUTED

_LABEL = {
    "textcoords": "offset points",
    "ha": "center",
    "size": 8.5,
    "bbox": {"facecolor": "white", "linewidth": 0, "pad": 0.3},  # a branch may pass behind it
}


def _places(links: list[list[str]], source: str, target: str) -> dict[str, tuple[int, int]]:
    """Each node's column and row. Hosts off the path hang below it, on the side where they belong."""
    parents: dict[str, str] = {source: source}
    order = [source]
    for node in order:
        for other in (b if a == node else a for a, b in links if node in (a, b)):
            if other not in parents:
                parents[other] = node
                order.append(other)
    path = [target]
    while path[0] != source:
        path.insert(0, parents[path[0]])
    places = {node: (column, 0) for column, node in enumerate(path)}
    filled: Counter[int] = Counter()
    for node in (node for node in order if node not in path):
        beside = places[parents[node]][0]
        column = max(beside - 1, 0) if 2 * beside < len(path) - 1 else min(beside + 1, len(path) - 1)
        filled[column] += 1
        places[node] = column, filled[column]
    return places


def _description(there: dict[str, Any], back: dict[str, Any]) -> tuple[str, str]:
    """What stands above a link, and what below."""
    above = [words.rate(there["rate"])] * bool(there["rate"])
    above += [f"{words.duration(there['delay'] + back['delay'])} RTT"] * bool(there["delay"] + back["delay"])
    below = [f"{there['discipline']} queue {words.size(there['queue'])}"] * bool(there["rate"])
    below += [f"loss {100 * there['loss']:g}%"] * bool(there["loss"])
    below += [f"policer {words.rate(there['policer_rate'])}"] * bool(there["policer_rate"])
    return ", ".join(above), "\n".join(below)


def draw_topology(axes: Any, record: dict[str, Any]) -> None:
    topology, flows = record["topology"], record["flows"]
    places = _places(topology["links"], flows[0]["from"], flows[0]["to"])
    lanes = {lane["name"]: lane for lane in topology["lanes"]}
    hosts = {flow[end] for flow in flows for end in ("from", "to")}
    for link in topology["links"]:
        if not places.keys() >= set(link):
            continue
        left, right = sorted(link, key=places.__getitem__)
        xs, ys = zip(places[left], places[right], strict=True)
        narrow = flows[0]["bottleneck"] == f"{left}>{right}"
        axes.plot(xs, ys, color=INK if narrow else MUTED, linewidth=2.5 if narrow else 1)
        if there := lanes.get(f"{left}>{right}"):
            texts = _description(there, lanes[f"{right}>{left}"])
            if any(ys):
                texts = "", ", ".join(filter(None, texts))
            for text, lift, anchor in zip(texts, (4, -5), ("bottom", "top"), strict=True):
                middle = sum(xs) / 2, sum(ys) / 2
                axes.annotate(text, middle, (0, lift), va=anchor, **_LABEL)
    for node, place in places.items():
        box = {
            "boxstyle": "round,pad=0.35",
            "facecolor": FAINT if node in hosts else "white",
            "edgecolor": MUTED,
        }
        axes.text(*place, node, ha="center", va="center", size=9, bbox=box)
    columns, rows = zip(*places.values(), strict=True)
    axes.set(xlim=(-0.2, max(columns) + 0.2), ylim=(max(*rows, 0.7) + 0.3, -0.5))
    axes.set_axis_off()
