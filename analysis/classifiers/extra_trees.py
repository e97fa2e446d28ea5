"""Extremely randomised trees with the paper's settings: 100 trees, and scikit-learn's defaults otherwise."""

from sklearn.ensemble import ExtraTreesClassifier

from .recipe import Recipe

RECIPE = Recipe(
    "Extra-Trees",
    lambda settings: ExtraTreesClassifier(settings.trees, random_state=settings.seed, n_jobs=settings.jobs),
    paper_accuracy=0.94,
)
