"""A hand-out on disk: as Markdown for the terminal, and as a page for the browser."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from ..analysis.pages.frame import write_page
from .formulae import render

TEMPLATES = Path(__file__).with_name("templates")


def from_template(name: str, values: Mapping[str, Any]) -> str:
    return render((TEMPLATES / name).read_text(encoding="utf-8"), values)


def write_readme(folder: Path, markdown: str) -> None:
    """`markdown` starts with its title. Any HTML in it is shown as text."""
    (folder / "README.md").write_text(markdown + "\n", encoding="utf-8")
    title, _, body = markdown.partition("\n")
    html = MarkdownIt("commonmark", {"html": False}).enable("table").render(body)
    write_page(folder / "README.html", TEMPLATES / "readme.html", title=title.lstrip("# "), body=Markup(html))
