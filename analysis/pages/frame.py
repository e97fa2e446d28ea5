"""HTML pages that are one file, work offline, and show users' text as text."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from ...core import Cause, words
from ...core.files import replacing


@cache
def _environment(folder: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(rate=words.rate, size=words.size, duration=words.duration, counted=words.count)
    environment.globals["causes"] = {cause.value: cause for cause in Cause}
    return environment


def render_page(template: Path, /, **values: Any) -> str:
    """Fill a template that extends `page.html`, with the blocks `title`, `body` and, if needed, `head`."""
    return _environment(template.parent).get_template(template.name).render(values)


def write_page(path: Path, template: Path, /, **values: Any) -> None:
    page = render_page(template, **values)
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
