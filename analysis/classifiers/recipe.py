"""What training needs to know of a classifier."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .rules import Rule


@dataclass(frozen=True)
class Settings:
    tree: Rule
    """The tree written by hand."""
    seed: int = 0
    jobs: int = 1
    """Threads for one fit. The result does not depend on their number."""
    trees: int = 100
    """In a forest."""


@dataclass(frozen=True)
class Recipe:
    title: str
    build: Callable[[Settings], Any]
    """Makes an unfitted estimator that accepts NaN. If its `fit` takes `groups`, it gets each row's run.

    scikit-learn's trees and forests are stored as they are; any other needs `to_model(features)` for that.
    """
    paper_accuracy: float | None = None
