"""Benchmarks that make their own inputs.

Each module here whose name has no leading underscore is one, named like its file. Its docstring's first line
describes it, and its `run(folder, scale)` yields Measurements. `folder` is empty and removed afterwards, and
`scale` multiplies the size of the inputs. One that has `draw(rows)` makes a figure of its rows.
"""

import importlib
import math
import pkgutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...core.errors import InputError, suggest
from ._measuring import TCPLAB, Measurement, Timing, timed

__all__ = ["TCPLAB", "Measurement", "Timing", "bench", "benchmarks", "timed"]


def _names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]


def benchmarks() -> dict[str, str]:
    """Each benchmark's name and description."""
    modules = {name: importlib.import_module(f"{__name__}.{name}") for name in _names()}
    return {name: (module.__doc__ or "").partition("\n")[0] for name, module in modules.items()}


def bench(
    names: Sequence[str] = (), scale: float = 1.0, plots: Path | None = None
) -> Iterator[dict[str, Any]]:
    """Run the named benchmarks, or all, and yield a row for each measurement. Figures go into `plots`."""
    for name in names:
        if name.lower() not in _names():
            raise InputError(f"there is no benchmark '{name}'; {suggest(name, _names())}")
    if not 0 < scale < math.inf:
        raise InputError(f"the scale must be a number above 0, not {scale:g}")
    for name in [name.lower() for name in names] or _names():
        module = importlib.import_module(f"{__name__}.{name}")
        rows = []
        with tempfile.TemporaryDirectory(prefix="tcplab-bench-") as folder:
            for measurement in module.run(Path(folder), scale):
                rows.append({"benchmark": name, **measurement.as_row()})
                yield rows[-1]
        if plots and hasattr(module, "draw"):
            from ...analysis.pages.figures import save_figure

            save_figure(module.draw(rows), Path(plots, f"{name}.svg"))
