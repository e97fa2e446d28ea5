"""A decision tree as a picture: the root on the left, one leaf to a line."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from ..models import Leaf, Node, Split, TreeEnsemble
from .figures import MUTED, class_colours, styled

_LONGEST_NAME = 32


def _totals(root: Node) -> Any:
    nodes = [root]
    for node in nodes:
        if isinstance(node, Split):
            nodes += [node.left, node.right]
    return np.sum([node.weights for node in nodes if isinstance(node, Leaf)], axis=0)


def _question(model: TreeEnsemble, split: Split) -> str:
    name = model.features[split.feature]
    shown = name.removeprefix("feature_")[:_LONGEST_NAME]
    if name in model.categories:
        return f"{shown}\nis {model.categories[name][int(split.threshold)][:_LONGEST_NAME]}?"
    if np.isinf(split.threshold):
        return f"{shown}\nis measured?"
    # A test of "below 0" is stored as "at most the float before 0", which the rounding hides.
    limit = (
        f"{split.threshold:,.0f}"
        if 1e3 <= abs(split.threshold) < 1e10
        else f"{round(split.threshold, 300) + 0.0:.4g}"
    )
    return f"{shown}\n≤ {limit}?"


@styled()
def draw_tree(model: TreeEnsemble, max_depth: int = 5, *, counts: bool = True) -> Figure:
    """Draw the model's first tree down to `max_depth`. With `counts`, leaves show their training rows."""
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    colours = class_colours(model.classes)
    leaf_depths: list[int] = []

    def box(depth: int, height: float, text: str, **look: Any) -> None:
        axes.text(depth, height, text, va="center", size=8.5, bbox={"boxstyle": "round,pad=0.3", **look})

    def place(node: Node, depth: int) -> float:
        if isinstance(node, Split) and depth < max_depth:
            heights = place(node.left, depth + 1), place(node.right, depth + 1)
            middle = sum(heights) / 2
            for height, answer in zip(heights, ("yes", "no"), strict=True):
                xs = depth + np.array([0.1, 0.78, 0.78, 0.975])
                axes.plot(xs, [middle, middle, height, height], color=MUTED, linewidth=0.8)
                axes.text(depth + 0.8, height - 0.06, answer, size=7.5, color=MUTED)
            box(depth, middle, _question(model, node), facecolor="white", edgecolor=MUTED)
            return middle
        totals = _totals(node)
        name = model.classes[totals.argmax()]
        text = name[:_LONGEST_NAME] + (f": {totals.max():,.0f} of {totals.sum():,.0f}" if counts else "")
        cut = isinstance(node, Split)
        fill = to_rgba(colours[name], 0.3)
        box(
            depth,
            len(leaf_depths),
            text + " …" * cut,
            facecolor=fill,
            edgecolor=colours[name],
            linestyle="--" if cut else "-",
        )
        leaf_depths.append(depth)
        return len(leaf_depths) - 1

    place(model.tree(), 0)
    longest = max((len(name.removeprefix("feature_")[:_LONGEST_NAME]) for name in model.features), default=0)
    levels = max(leaf_depths) + 1
    axes.set(xlim=(-0.1, levels), ylim=(len(leaf_depths) - 0.3, -0.7))
    figure.set_size_inches(levels * max(1.5, 0.1 * longest), 0.36 * len(leaf_depths) + 0.3)
    return figure
