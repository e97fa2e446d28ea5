"""The main job in small: a campaign, training, and the report."""

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING

from ..labeling import Summary
from ..labeling.folder import hand_to_caller
from ..scenarios import run

if TYPE_CHECKING:
    from ..analysis.training.job import Training


def demo(
    output: str | PathLike[str] = "tcplab-demo", progress: Callable[[int, int], None] | None = None
) -> tuple[Summary, "Training"]:
    """Record the campaign `demo` into `output`, and train on it. `progress` gets the runs done and their total."""
    summary = run("demo", output, progress=progress)
    from ..analysis.training import train  # only now, so that the labs start at once

    training = train(summary.folder, output)
    written = [training.output / name for name in training.metrics["files"]]
    hand_to_caller(
        training.report, training.output / "metrics.json", *written, *{file.parent for file in written}
    )
    return summary, training
