"""The three single trees as pictures, and the search for the learned one's depth."""

from pathlib import Path
from typing import Any

from ...classifiers.rules import Rule
from ...pages.figures import MUTED, Picture, class_colours, styled, subplots
from ...pages.trees import Answer, Question, draw_questions, draw_tree
from ..study import Section, Study

_LEVELS_DRAWN = 4


def section(study: Study) -> Section | None:
    chosen: list[str] = [name for name in ("handcrafted", "genetic", "cart") if name in study.titles]
    estimators = {name: study.fitted(name, study.paper).estimator for name in chosen}
    metrics: dict[str, Any] = {}
    pictures, texts = {}, {}
    descriptions = {
        "handcrafted": "The handcrafted tree. The shipped one is a reconstruction of the paper's.",
        "genetic": "The same tree with the genetic algorithm's thresholds.",
    }
    for name in filter(estimators.__contains__, descriptions):
        tree = estimators[name].tree_
        tests = list(tree.tests())
        metrics[name] = {"tests": list(map(str, tests)), "thresholds": [test.threshold for test in tests]}
        drawing = draw_questions(_as_written(tree, class_colours(sorted(tree.causes()))))
        pictures[f"tree_{name}"] = Picture.of(drawing, descriptions[name])
        texts[f"models/{name}.yaml"] = tree.to_yaml()
    if cart := estimators.get("cart"):
        curve = {
            "depth": list(range(1, cart.max_depth + 1)),
            "training": cart.training_curve_.tolist(),
            "validation": cart.validation_curve_.tolist(),
        }
        metrics["cart"] = {"depth": cart.depth_, "depth_curve": curve}
        description = (
            f"CART's tree, of depth {cart.depth_}. Each leaf counts the training rows with its cause."
        )
        if cart.depth_ > _LEVELS_DRAWN:
            description += " The dashed ones split further."
        drawing = draw_tree(cart.to_model(study.feature_sets["scores"]), _LEVELS_DRAWN)
        pictures["tree_cart"] = Picture.of(drawing, description)
        pictures["depth"] = _depth_picture(curve, cart.depth_)
    if not pictures:
        return None
    return Section(
        "The trees", Path(__file__).with_suffix(".html"), metrics=metrics, pictures=pictures, texts=texts
    )


def _as_written(node: Rule | str, colours: dict[str, str]) -> Question | Answer:
    if isinstance(node, str):
        return Answer(node[:32], colours[node])
    test = f"{node.score}\n{node.comparison} {node.threshold:.4g}?"
    return Question(test, _as_written(node.then, colours), _as_written(node.otherwise, colours))


@styled()
def _depth_picture(curve: dict[str, Any], chosen: int) -> Picture:
    figure, axes = subplots(size=(7, 3.2))
    axes.plot(curve["depth"], curve["training"], ".-", label="training rows")
    axes.plot(curve["depth"], curve["validation"], ".-", label="held-out runs")
    axes.axvline(chosen, color=MUTED, linestyle=":", label=f"chosen: {chosen}")
    axes.set(xlabel="greatest depth", ylabel="accuracy", xticks=curve["depth"])
    axes.legend(loc="lower right")
    return Picture.of(
        figure,
        "CART's accuracy against its depth. The best point here is picked with hindsight, so the table of "
        "accuracies repeats the search inside each fold.",
    )
