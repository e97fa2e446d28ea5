"""What the data holds, and how its causes lie among the five scores."""

from pathlib import Path

import numpy as np

from ....core import SCORES
from ...pages.figures import Picture, class_colours, styled, subplots
from ..examples import Examples
from ..study import Section, Study

_ROWS_DRAWN = 1200
_ROWS_FOR_A_MAP = 10


def section(study: Study) -> Section:
    everything, paper = study.everything, study.paper
    labels = {
        name: {
            "rows": int(np.sum(everything.labels == name)),
            "runs": len(set(everything.runs[everything.labels == name])),
            "paper_rows": int(np.sum(paper.labels == name)),
        }
        for name in everything.classes
    }
    dataset = {
        "sources": study.data.names,
        "rows": len(everything),
        "runs": len(set(everything.runs)),
        "folds": len(set(paper.folds)),
        "labels": labels,
        "features": list(study.features),
        "skipped": study.data.skipped,
        "missing_scores": {name: int(paper.rows[name].isna().sum()) for name in SCORES},
        "notes": study.data.notes,
    }
    pictures = {"scores": _distributions(paper)}
    if study.is_complete and len(paper) >= _ROWS_FOR_A_MAP:
        drawn = paper.subset(np.random.default_rng(study.settings.seed).permutation(len(paper))[:_ROWS_DRAWN])
        pictures["tsne"] = _map(drawn, study.settings.seed)
    return Section(
        "The data", Path(__file__).with_suffix(".html"), metrics={"dataset": dataset}, pictures=pictures
    )


@styled()
def _distributions(examples: Examples) -> Picture:
    classes, colours = examples.classes, class_colours(examples.classes)
    figure, row = subplots(1, len(SCORES), size=(9.5, 1.2 + 0.42 * len(classes)), sharey=True)
    for axes, score in zip(row, SCORES, strict=True):
        values = examples.rows[score].to_numpy()
        for place, name in enumerate(classes):
            measured = values[(examples.labels == name) & ~np.isnan(values)]
            if measured.size:
                low, first, median, third, high = np.percentile(measured, [5, 25, 50, 75, 95])
                axes.hlines([place] * 2, [low, first], [high, third], colours[name], linewidths=[1.2, 10])
                axes.plot(median, place, "o", color="white", markeredgecolor=colours[name], markersize=6)
        axes.set_title(score)
        axes.locator_params(axis="x", nbins=4)
    row[0].set_yticks(range(len(classes)), [name[:20] for name in classes])
    row[0].set_ylim(len(classes) - 0.5, -0.5)
    return Picture.of(
        figure, "Each score by cause: the median, the middle half of the rows, and the middle 90%."
    )


@styled()
def _map(examples: Examples, seed: int) -> Picture:
    from sklearn.manifold import TSNE

    # Ranks, as trees see the scores: otherwise the long tail of `rtt` would set all distances.
    ranks = examples.rows[list(SCORES)].rank(pct=True).fillna(-0.25).to_numpy()
    perplexity = min(30, (len(ranks) - 1) / 3)
    points = TSNE(perplexity=perplexity, max_iter=500, init="random", random_state=seed).fit_transform(ranks)
    figure, axes = subplots(size=(7, 4.8))
    for place, (name, colour) in enumerate(class_colours(examples.classes).items()):
        marker = "os^Dv<>"[place % 7]
        axes.scatter(
            *points[examples.labels == name].T, 14, colour, marker=marker, linewidths=0, label=name[:20]
        )
    axes.set_axis_off()
    figure.legend(loc="outside right center", markerscale=1.8)
    return Picture.of(
        figure,
        f"A t-SNE map of {len(examples):,} rows by the ranks of their scores. Neighbours on it are alike; "
        "the distances between clusters mean nothing.",
    )
