"""A random forest with the paper's settings: 100 trees, and scikit-learn's defaults otherwise."""

from sklearn.ensemble import RandomForestClassifier

from .recipe import Recipe

RECIPE = Recipe(
    "Random forest",
    lambda settings: RandomForestClassifier(settings.trees, random_state=settings.seed, n_jobs=settings.jobs),
    paper_accuracy=0.93,
)
