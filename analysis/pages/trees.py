"""A decision tree as a picture: the root on the left, one leaf to a line."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from ..models import Leaf, Node, Split, TreeEnsemble
from .figures import MUTED, class_colours, styled

_LONGEST_NAME = 32


class Answer(NamedTuple):
    text: str
    colour: str
    cut: bool = False
    """Whether it stands for a branch that is not drawn."""


class Question(NamedTuple):
    text: str
    yes: "Question | Answer"
    no: "Question | Answer"


def draw_tree(model: TreeEnsemble, max_depth: int = 5) -> Figure:
    """Draw the model's first tree down to `max_depth`, with the training rows of each leaf."""
    colours = class_colours(model.classes)

    def describe(node: Node, depth: int) -> Question | Answer:
        if isinstance(node, Split) and depth < max_depth:
            return Question(
                _test(model, node), describe(node.left, depth + 1), describe(node.right, depth + 1)
            )
        totals, cut = _totals(node), isinstance(node, Split)
        name = model.classes[totals.argmax()]
        text = f"{name[:_LONGEST_NAME]}: {totals.max():,.0f} of {totals.sum():,.0f}"
        return Answer(text + " …" * cut, colours[name], cut)

    return draw_questions(describe(model.tree(), 0))


def _totals(root: Node) -> Any:
    nodes = [root]
    for node in nodes:
        if isinstance(node, Split):
            nodes += [node.left, node.right]
    return np.sum([node.weights for node in nodes if isinstance(node, Leaf)], axis=0)


def _test(model: TreeEnsemble, split: Split) -> str:
    name = model.features[split.feature]
    shown = name.removeprefix("feature_")[:_LONGEST_NAME]
    if name in model.categories:
        return f"{shown}\nis {model.categories[name][int(split.threshold)][:_LONGEST_NAME]}?"
    if np.isinf(split.threshold):
        return f"{shown}\nis measured?"
    limit = f"{split.threshold:,.0f}" if 1e3 <= abs(split.threshold) < 1e10 else f"{split.threshold:.4g}"
    return f"{shown}\n≤ {limit}?"


@styled()
def draw_questions(root: Question | Answer) -> Figure:
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    leaf_depths: list[int] = []
    inches = [1.5]  # that each box needs of its level

    def box(depth: int, height: float, text: str, inches_a_letter: float, **look: Any) -> None:
        axes.text(depth, height, text, va="center", size=8.5, bbox={"boxstyle": "round,pad=0.3", **look})
        inches.append(inches_a_letter * max(map(len, text.split("\n"))))

    def place(node: Question | Answer, depth: int) -> float:
        if isinstance(node, Question):
            heights = place(node.yes, depth + 1), place(node.no, depth + 1)
            middle = sum(heights) / 2
            for height, answer in zip(heights, ("yes", "no"), strict=True):
                xs = depth + np.array([0.1, 0.78, 0.78, 0.975])
                axes.plot(xs, [middle, middle, height, height], color=MUTED, linewidth=0.8)
                axes.text(depth + 0.8, height - 0.06, answer, size=7.5, color=MUTED)
            box(depth, middle, node.text, 0.1, facecolor="white", edgecolor=MUTED)
            return middle
        look = {"facecolor": to_rgba(node.colour, 0.3), "edgecolor": node.colour}
        box(depth, len(leaf_depths), node.text, 0.075, linestyle="--" if node.cut else "-", **look)
        leaf_depths.append(depth)
        return len(leaf_depths) - 1

    place(root, 0)
    levels = max(leaf_depths) + 1
    axes.set(xlim=(-0.1, levels), ylim=(len(leaf_depths) - 0.3, -0.7))
    figure.set_size_inches(levels * max(inches), 0.36 * len(leaf_depths) + 0.3)
    return figure
