"""The paper's figures 5 and 6, and a third on few labels."""

import pandas as pd

from ...analysis.pages.figures import SERIES, Picture, plain_log_ticks, styled, subplots

_FIGURES = {
    "packets": ("packets in the one window", "F1 against the number of packets (the paper's figure 5)."),
    "epochs": ("epoch", "F1 after each epoch, for both ways of merging (the paper's figure 6)."),
    "labels": ("labelled runs of each cause", "F1 with few labels, with and without pre-training."),
}


@styled()
def pictures_of(results: pd.DataFrame) -> dict[str, Picture]:
    pictures = {}
    for study, (across, description) in _FIGURES.items():
        figure, axes = subplots(size=(8, 3.6))
        points = results[results["study"] == study]
        for number, (name, line) in enumerate(points.groupby("series")):
            # An encoder keeps its colour, so that the two ways of merging can be compared.
            colour = SERIES[number // 2 if study == "epochs" else number]
            style = "o--" if str(name).endswith("lstm") else "o-"
            axes.plot(line["x"], line["macro_f1"], style, color=colour, markersize=3.5, label=name)
            axes.fill_between(line["x"], line["low"], line["high"], color=colour, alpha=0.12, linewidth=0)
        if study != "epochs":
            axes.set_xscale("log")
            plain_log_ticks(axes.xaxis)
            axes.minorticks_off()
        axes.set(
            xticks=points["x"].unique(), xlabel=across, ylabel="macro-F1 on held-out runs", ylim=(None, 1.01)
        )
        axes.legend(loc="lower right")
        pictures[study] = Picture.of(
            figure, f"{description} Lines are means over the folds, and bands their range."
        )
    return pictures
