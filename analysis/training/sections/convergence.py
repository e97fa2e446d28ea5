"""How near the genetic algorithm comes to the best thresholds there are."""

from pathlib import Path
from typing import Any

import numpy as np

from ....core import SCORES
from ...classifiers.genetic import GeneticTree
from ...classifiers.optimum import exact_optimum
from ...pages.figures import SERIES, Picture, styled, subplots
from ..study import Section, Study

# The paper's experiment: random tenths of the data, and a smaller population to match.
SUBSETS, SHARE, REPEATS, POPULATION, GENERATIONS = 3, 0.1, 10, 20, 50


def section(study: Study) -> Section | None:
    if "genetic" not in study.titles:
        return None
    paper, tree = study.paper, study.settings.tree
    estimator = study.fitted("genetic", paper).estimator
    genetic: dict[str, Any] = {"history": estimator.history_.tolist(), "optimum": None}
    if best := exact_optimum(tree, paper.rows, paper.labels):
        genetic["optimum"] = {
            "accuracy": best.accuracy,
            "thresholds": [test.threshold for test in best.tree.tests()],
            "gap": best.accuracy - genetic["history"][-1],
        }

    random = np.random.default_rng(study.settings.seed)
    genetic["convergence"] = []
    for _ in range(SUBSETS):
        subset = paper.subset(random.permutation(len(paper))[: max(2, round(SHARE * len(paper)))])
        matrix = subset.matrix(SCORES)
        histories = [
            GeneticTree(tree, n_pop=POPULATION, generations=GENERATIONS, random_state=seed)
            .fit(matrix, subset.labels)
            .history_
            for seed in random.integers(2**32, size=REPEATS).tolist()
        ]
        optimum = exact_optimum(tree, subset.rows, subset.labels)
        genetic["convergence"].append(
            {
                "rows": len(subset),
                "optimum": optimum and optimum.accuracy,
                "mean_best": np.mean(histories, axis=0).tolist(),
            }
        )
    template = Path(__file__).with_suffix(".html")
    pictures = {"convergence": _picture(genetic)}
    return Section("Genetic algorithm", template, metrics={"genetic": genetic}, pictures=pictures)


@styled()
def _picture(genetic: dict[str, Any]) -> Picture:
    figure, (parts, whole) = subplots(1, 2, size=(9.5, 3.4))

    def draw(axes: Any, history: list[float], optimum: float | None, colour: str) -> None:
        axes.plot(history, color=colour)
        if optimum is not None:
            axes.axhline(optimum, color=colour, linestyle="--", linewidth=1)
        axes.set(xlabel="generation", ylabel="best accuracy in the population")

    for subset, colour in zip(genetic["convergence"], SERIES, strict=False):
        draw(parts, subset["mean_best"], subset["optimum"], colour)
    draw(whole, genetic["history"], genetic["optimum"] and genetic["optimum"]["accuracy"], SERIES[0])
    parts.set_title(f"{SUBSETS} random {SHARE:.0%} subsets, mean of {REPEATS} runs each")
    whole.set_title("All rows")
    return Picture.of(
        figure, "The genetic algorithm's progress. Each dashed line is the exact optimum for the same rows."
    )
