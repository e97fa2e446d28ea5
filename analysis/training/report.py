"""The report: its sections in order, put together as one page and one metrics.json."""

from dataclasses import replace
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from markupsafe import Markup

from ...core.files import replacing, stamp, write_json
from ..diagnosis.model import with_ranges
from ..models import Model, save_model
from ..pages.frame import render_page, write_page
from .study import MAIN_CLASSIFIER, Study

FORMAT_VERSION = 1

# Modules with a function `section(study) -> Section | None`, relative to this package.
SECTIONS = (
    ".sections.accuracy",
    ".sections.dataset",
    ".sections.trees",
    ".sections.convergence",
    ".sections.feature_sets",
    ".sections.importance",
    ".sections.left_out",
    ".sections.plausible_causes",
)
PACKETS = "..packets.section"
"""Only on request. Its `check(study)` refuses what it cannot do before anything is trained."""


def write_report(study: Study, output: Path, packets: bool = False) -> dict[str, Any]:
    """Run every section, and only then write the files, so that a failure leaves an earlier report whole."""
    sections = []
    modules = [*SECTIONS, PACKETS] if packets else SECTIONS
    for number, module in enumerate(modules, 1):
        name = "packets" if module == PACKETS else module.rpartition(".")[2].replace("_", " ")
        study.progress(f"{number}/{len(modules)} {name}")
        if section := import_module(module, __package__).section(study):
            sections.append(section)

    study.progress("models and report")
    versions = {package: version(package) for package in ("tcplab", "scikit-learn", "numpy")}
    metrics = stamp("metrics", FORMAT_VERSION) | {"seed": study.settings.seed, "versions": versions}
    files: dict[str, Any] = {}
    for section in sections:
        _merge(metrics, section.metrics)
        files |= {
            f"figures/{name}.{picture.format}": picture.content for name, picture in section.pictures.items()
        }
        files |= {f"models/{name}.npz": model for name, model in section.models.items()}
        files |= {name: text.encode() for name, text in section.texts.items()}
    if study.main:
        model = study.fitted(MAIN_CLASSIFIER, study.everything, study.features).model
        assert model
        files["model.npz"] = with_ranges(model, study.everything.matrix(study.features))
    metrics["files"] = sorted(files)
    shared = {"study": study, "metrics": metrics}
    parts = [
        (
            section.title,
            Markup(render_page(section.template, **shared, pictures=section.pictures, **section.values)),
        )
        for section in sections
    ]

    for name, content in files.items():
        if isinstance(content, Model):
            origin = {"seed": study.settings.seed, "versions": versions}
            save_model(replace(content, metadata=origin | content.metadata), output / name)
        else:
            with replacing(output / name) as draft:
                draft.write_bytes(content)
    write_json(output / "metrics.json", metrics)
    write_page(output / "report.html", Path(__file__).with_name("report.html"), parts=parts, **shared)
    return metrics


def _merge(target: dict[str, Any], additions: dict[str, Any]) -> None:
    for key, value in additions.items():
        if isinstance(value, dict):
            _merge(target.setdefault(key, {}), value)
        else:
            target[key] = value
