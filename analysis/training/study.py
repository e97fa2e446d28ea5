"""What the report's sections are given, and what they give back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...core import SCORES
from ..classifiers import NAMES, Settings, recipe
from ..models import Model
from ..pages.figures import Picture
from .evaluation import Evaluation, Fitted, cross_validate, fit
from .examples import Examples
from .sources import Data

MAIN_CLASSIFIER = "extra_trees"


@dataclass(frozen=True)
class Section:
    """A part of the report, with the figures and files that belong to it."""

    title: str
    template: Path
    """An HTML fragment. It sees `values` by name, `study`, `pictures` and all sections' `metrics`."""
    values: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)
    """Merged into metrics.json, key by key at every depth."""
    pictures: dict[str, Picture] = field(default_factory=dict)
    """Written to figures/<name>.<format>."""
    models: dict[str, Model] = field(default_factory=dict)
    """Written to models/<name>.npz."""
    texts: dict[str, str] = field(default_factory=dict)
    """Other files, by their path below the output folder."""


class Study:
    """The data in its folds. Each fit is made once, however many sections ask for it."""

    def __init__(
        self,
        data: Data,
        classifiers: Sequence[str],
        settings: Settings,
        unlabelled: Sequence[Path] = (),
        progress: Callable[[str], None] = lambda step: None,
    ) -> None:
        self.data = data
        self.unlabelled = tuple(unlabelled)
        """The user's own captures, for the pre-training of the packet encoders."""
        self.progress = progress
        self.settings = settings
        self.titles = {name: recipe(name).title for name in classifiers}
        """The classifiers to train, with their names for people."""
        self.is_complete = set(classifiers) == set(NAMES)
        self.features = data.features
        self.everything = Examples.of(data.rows, settings.seed)
        self.paper = self.everything.for_the_paper()
        self._evaluations: dict[object, Evaluation] = {}
        self._fits: dict[object, Fitted] = {}

    def evaluation(self, name: str, examples: Examples, features: tuple[str, ...] = SCORES) -> Evaluation:
        key = name, examples, features
        if key not in self._evaluations:
            self._evaluations[key] = cross_validate(name, examples, features, self.settings)
        return self._evaluations[key]

    def fitted(self, name: str, examples: Examples, features: tuple[str, ...] = SCORES) -> Fitted:
        """The classifier trained on all of `examples`."""
        key = name, examples, features
        if key not in self._fits:
            self._fits[key] = fit(name, examples, features, self.settings)
        return self._fits[key]

    @property
    def main(self) -> Evaluation | None:
        """Extra-Trees on all causes and all features, unless that classifier was not asked for."""
        if MAIN_CLASSIFIER not in self.titles:
            return None
        return self.evaluation(MAIN_CLASSIFIER, self.everything, self.features)

    @property
    def feature_sets(self) -> dict[str, tuple[str, ...]]:
        return {"scores": SCORES} | ({"all_features": self.features} if self.features != SCORES else {})
