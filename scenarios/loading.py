"""Finds and reads scenario and campaign files."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from ..core import InputError
from ..core.errors import suggest
from ..core.yamlfile import Document, Location, Strict, plain_key, read_yaml
from .edits import edited
from .schema import Scenario
from .sweep import MAX_RUNS, SHIPPED, Setting, Sweep, Variation

_MAX_NESTING = 4
_MAX_SWEEPS = 1000

Source = str | Path | Mapping[str, Any] | Sweep


class Part(Variation):
    scenario: str
    """A shipped name, or a file beside the campaign."""
    name: str | None = None


class Campaign(Strict):
    """Several scenarios under one name. Each part may replace the scenario's runs, cases and paths."""

    name: str = ""
    description: str = ""
    include: Annotated[list[Part], Field(min_length=1)]
    seed: Annotated[int, Field(ge=0, lt=2**63)] | None = None


FILE_FIELDS = Scenario.model_fields | Variation.model_fields
"""The keys of a scenario as it is written."""


def shipped_names() -> list[str]:
    return sorted(file.stem for file in SHIPPED.glob("*.yaml"))


def shipped_text(name: str) -> str:
    """The file of a shipped scenario, to start one's own from."""
    if (plain := name.lower().removesuffix(".yaml")) not in shipped_names():
        raise InputError(f"no shipped scenario is named '{name}'; {suggest(plain, shipped_names())}")
    return (SHIPPED / f"{plain}.yaml").read_text(encoding="utf-8")


def shipped_scenarios() -> list[dict[str, Any]]:
    """One row for each: name, kind, runs and description."""
    rows = []
    for name in shipped_names():
        document = read_yaml(SHIPPED / f"{name}.yaml")
        rows.append({
            "name": name,
            "kind": "campaign" if "include" in document.content else "scenario",
            "runs": sum(sweep.runs for sweep in _unfold(document, depth=0)),
            "description": " ".join(document.content.get("description", "").split()),
        })  # fmt: skip
    return rows


def load_sweeps(sources: Source | Iterable[Source]) -> list[Sweep]:
    """From files, shipped names, or dicts with the content of a file."""
    listed = [sources] if isinstance(sources, str | Path | Mapping | Sweep) else sources
    sweeps: dict[str, Sweep] = {}
    for source in listed:
        for sweep in [source] if isinstance(source, Sweep) else _unfold(_open(source, Path()), depth=0):
            if sweep.name.casefold() in sweeps:
                raise sweep.document.error(f"two scenarios are named '{sweep.name}'; rename one", ["name"])
            sweeps[sweep.name.casefold()] = sweep
    if (total := sum(sweep.runs for sweep in sweeps.values())) > MAX_RUNS:
        raise InputError(f"{total:,} runs are over the limit of {MAX_RUNS:,} for one command")
    if not sweeps:
        raise InputError("no scenario is given")
    return list(sweeps.values())


def _open(source: str | Path | Mapping[str, Any], beside: Path) -> Document:
    if isinstance(source, Mapping):
        return Document(Path("scenario"), json.loads(json.dumps(dict(source), default=_as_written)), {})
    if not (beside / source).is_file() and str(source).lower() in shipped_names():
        return read_yaml(SHIPPED / f"{str(source).lower()}.yaml")
    if not (beside / source).exists() and str(source).lower().removesuffix(".yaml") in shipped_names():
        raise InputError(
            f"there is no such file; the shipped scenario is named '{Path(source).stem}'", source
        )
    if not (beside / source).exists() and not Path(source).suffix:
        hint = suggest(str(source), shipped_names())
        raise InputError(f"'{source}' is neither a file nor a shipped scenario; {hint}")
    return read_yaml(beside / source)


def _as_written(value: Any) -> Any:
    """For what a notebook puts into a scenario: numpy's arrays and numbers, ranges and paths."""
    if isinstance(value, range):
        return list(value[: MAX_RUNS + 1])
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _settings(document: Document, values: Mapping[str, Any] | None, *place: str | int) -> list[Setting]:
    return [Setting(path, value, document, (*place, path)) for path, value in (values or {}).items()]


def _groups(
    document: Document, variation: Variation, key: str, place: Location = ()
) -> dict[str, list[Setting]]:
    return {
        name: _settings(document, values, *place, key, name)
        for name, values in getattr(variation, key).items()
    }


def _as_name(title: str) -> str:
    """A name opens the names of folders, so 'My trial (2)' becomes 'My-trial-2'."""
    return re.sub(r"[^\w-]+", "-", unicodedata.normalize("NFC", title)).strip("-")[:60] or "scenario"


def _picked(
    document: Document, part: Part, key: str, place: Location, sweep: Sweep
) -> dict[str, list[Setting]]:
    """A part's cases or paths. One without settings picks the scenario's own of that name."""
    groups, own = _groups(document, part, key, place), getattr(sweep, key)
    for name, group in groups.items():
        if not group and name not in own and (near := get_close_matches(name.lower(), own, 1, cutoff=0.8)):
            raise document.error(
                f"{sweep.name} has none of this name; did you mean '{near[0]}'?", (*place, key, name)
            )
    return {name: group or own.get(name, []) for name, group in groups.items()}


def _unfold(document: Document, depth: int) -> list[Sweep]:
    if not isinstance(document.content, dict):
        raise document.error("expected a scenario, with keys such as 'name', 'topology' and 'flows'")
    keys = {plain_key(key): key for key in document.content}
    if "include" in keys:
        return _unfold_campaign(document, depth)
    for plain, key in keys.items():
        if plain not in FILE_FIELDS:
            raise document.error(f"unknown key; {suggest(plain, FILE_FIELDS)}", [key])
    # A key with nothing under it is what remains when its lines are commented out.
    written = {key: value for key, value in document.content.items() if value is not None}
    varying = {key: value for key, value in written.items() if plain_key(key) in Variation.model_fields}
    variation = replace(document, content=varying).validate(Variation)
    content = {key: value for key, value in written.items() if key not in varying}
    name_key = keys.get("name", "name")
    if isinstance(title := content.get(name_key, document.path.stem), str):
        content[name_key] = _as_name(title)
    return [
        Sweep(
            name=str(content[name_key]),
            document=document,
            content=content,
            vary=_settings(document, variation.vary, "vary"),
            cases=_groups(document, variation, "cases"),
            paths=_groups(document, variation, "paths"),
            overrides=[],
            given_runs=variation.runs,
            seed=variation.seed or 0,
        )
    ]


def _unfold_campaign(document: Document, depth: int) -> list[Sweep]:
    campaign, sweeps = document.validate(Campaign), []
    if depth == _MAX_NESTING:
        raise document.error(f"campaigns include each other more than {_MAX_NESTING} deep", ["include"])
    for index, part in enumerate(campaign.include):
        place = ("include", index)
        try:
            included = _open(part.scenario, document.path.parent)
        except InputError as error:
            raise document.error(str(error), (*place, "scenario")) from None
        for sweep in _unfold(included, depth + 1):
            name = _as_name(part.name) if part.name else sweep.name
            cases, paths = (_picked(document, part, key, place, sweep) for key in ("cases", "paths"))
            seeds = (part.seed, campaign.seed, sweep.seed)
            sweeps.append(
                replace(
                    sweep,
                    name=name,
                    content=edited(sweep.content, "name", name)[0],
                    cases=cases or sweep.cases,
                    paths=paths or sweep.paths,
                    overrides=sweep.overrides + _settings(document, part.vary, *place, "vary"),
                    given_runs=part.runs or sweep.given_runs,
                    seed=next(seed for seed in seeds if seed is not None),
                )
            )
        if len(sweeps) > _MAX_SWEEPS:
            raise document.error(f"a campaign holds at most {_MAX_SWEEPS} scenarios", place)
    return sweeps
