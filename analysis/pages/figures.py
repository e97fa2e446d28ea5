"""The style of every plot, and the way from a figure to a file or a page."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

from ...core import Cause, InputError
from ...core.files import replacing

INK, MUTED, FAINT = "#1F2933", "#66717E", "#E3E7EB"
SERIES = ("#33475B", "#C2410C", "#0E8A8A", "#9A6FB0", "#B58900", "#8C564B", "#7F8C9A")
"""Colours for lines and bars that are not causes; a cause always has `Cause.colour`."""

_FORMATS = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}
_STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a user's name is a dollar sign
    "text.usetex": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler('color', {list(SERIES)})",
    "grid.color": FAINT,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.fonttype": "none",
    "svg.hashsalt": "tcplab",
    "agg.path.chunksize": 10_000,
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw inside `with styled():` or under `@styled()`. A notebook's own style is left alone."""
    with matplotlib.rc_context(_STYLE):
        yield


def subplots(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (8, 3.5), **options: Any
) -> tuple[Figure, Any]:
    """Like pyplot's, with no window and no global state; `size` is in inches."""
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def plain_log_ticks(axis: Any) -> None:
    """Label a logarithmic axis 0.1, 1, 10. The stock labels need mathtext, which is off."""
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def class_colours(classes: Sequence[str]) -> dict[str, str]:
    """A cause's own colour, and one of SERIES for any other class."""
    causes = {cause.value: cause.colour for cause in Cause}
    return {name: causes.get(name, SERIES[index % len(SERIES)]) for index, name in enumerate(classes)}


@dataclass(frozen=True)
class Picture:
    """A figure rendered once, for a file and for a page. In a template, `{{ picture }}` embeds it."""

    content: bytes
    format: str
    description: str

    @classmethod
    def of(cls, figure: Figure, description: str, format: str = "svg") -> Self:
        """`description` is for readers who cannot see it. Choose `png` for many thousands of marks."""
        buffer = io.BytesIO()
        with styled():
            figure.savefig(buffer, format=format, metadata={"Date": None} if format == "svg" else None)
        return cls(buffer.getvalue(), format, description)

    def save(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_bytes(self.content)

    def __html__(self) -> Markup:
        source = f"data:{_FORMATS[self.format]};base64,{base64.b64encode(self.content).decode()}"
        return Markup('<img src="{}" alt="{}">').format(source, self.description)


def save_figure(figure: Figure, path: Path) -> None:
    """Write a figure in the format that the file's name asks for."""
    format = path.suffix.lower().removeprefix(".")
    if format not in _FORMATS:
        raise InputError("a picture's name must end in .svg, .png or .pdf", path)
    Picture.of(figure, path.stem, format).save(path)
