"""The paper's classifiers, each a scikit-learn estimator in a file of its own."""

from importlib import import_module

from .recipe import Recipe, Settings

# A new classifier is a module here that defines RECIPE, and its name in this list.
NAMES = (
    "handcrafted",
    "genetic",
    "cart",
    "random_forest",
    "extra_trees",
)


def recipe(name: str) -> Recipe:
    found: Recipe = import_module(f".{name}", __name__).RECIPE
    return found


__all__ = ["NAMES", "Recipe", "Settings", "recipe"]
