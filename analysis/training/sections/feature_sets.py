"""All causes and all kinds of period: the five scores beside all features."""

from pathlib import Path
from typing import Any

from ..evaluation import confusion, majority, measure
from ..study import MAIN_CLASSIFIER, Section, Study
from .confusion import confusion_picture

COMPARED = ("cart", MAIN_CLASSIFIER)
SET_TITLES = {"scores": "Five scores", "all_features": "All features"}


def section(study: Study) -> Section | None:
    names = [name for name in COMPARED if name in study.titles]
    everything = study.everything
    if not names:
        return None
    in_paper = study.paper.rows.index.to_numpy()
    results: dict[str, Any] = {"majority": measure(everything, majority(everything))}
    for key, features in study.feature_sets.items():
        results[key] = {}
        for name in names:
            predicted = study.evaluation(name, everything, features).predicted
            results[key][name] = measure(everything, predicted) | {
                "confusion": confusion(everything, predicted),
                "paper_rows": measure(study.paper, predicted[in_paper]),
                "views": {
                    view: measure(everything.subset(chosen), predicted[chosen])
                    for view, chosen in everything.groups("view").items()
                },
            }
    shown = names[-1]
    matrices = {
        f"{study.titles[shown]}, {SET_TITLES[key].lower()}": results[key][shown]["confusion"]
        for key in study.feature_sets
    }
    return Section(
        "All causes",
        Path(__file__).with_suffix(".html"),
        values={
            "names": names,
            "shown": shown,
            "set_titles": {key: SET_TITLES[key] for key in study.feature_sets},
        },
        metrics={"all_causes": results},
        pictures={"confusion_all_causes": confusion_picture(matrices)},
    )
