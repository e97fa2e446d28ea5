"""A scenario with its `vary`, `cases` and `paths`, unfolded into runs."""

import hashlib
import json
import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from ..core import InputError, fields
from ..core.yamlfile import Document, Location, MistakeAt, Strict, explain, plain_key
from . import draws, timeline
from .edits import edited, found_at
from .schema import Scenario
from .traces import read_trace

SHIPPED = Path(__file__).with_name("shipped")
MAX_RUNS = 200_000
_MAX_GROUPS = 200
_MAX_REDRAWS = 500

Groups = Annotated[dict[fields.Name, dict[str, Any] | None], Field(max_length=_MAX_GROUPS)]
States = list[tuple[float, Scenario]]


class Variation(Strict):
    vary: dict[str, Any] = {}
    """By dotted path: a list to deal out, a distribution to draw from for each run, or a fixed value."""
    cases: Groups = {}
    """Named ways in which the scenario can go, each with its own `vary`. Runs take them in turn."""
    paths: Groups = {}
    """Named kinds of path, written like `cases` and crossed with them."""
    runs: Annotated[int, Field(ge=1, le=MAX_RUNS)] | None = None
    """The default is one for each combination."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] | None = None


@dataclass(frozen=True)
class Setting:
    """One entry of a `vary`, and where it was written."""

    path: str
    value: Any
    document: Document
    location: Location

    def error(self, cause: str) -> InputError:
        return self.document.error(cause, self.location)


@dataclass(frozen=True)
class Plan:
    """One run."""

    scenario: Scenario
    states: States
    content: dict[str, Any]
    """The run as a scenario of its own, without anything left to vary."""
    index: int
    seed: int
    case: str | None
    path: str
    varied: dict[str, Any]
    traces: dict[str, list[int]]

    @property
    def packet_rate(self) -> float:
        return max(state.packet_rate for _, state in self.states)


@dataclass(frozen=True)
class Sweep:
    name: str
    document: Document
    content: dict[str, Any]
    vary: list[Setting]
    cases: dict[str, list[Setting]]
    paths: dict[str, list[Setting]]
    overrides: list[Setting]
    """A campaign's `vary`, which goes before a case's."""
    given_runs: int | None
    seed: int
    _traces: dict[str, list[int]] = field(default_factory=dict)

    @cached_property
    def runs(self) -> int:
        if self.given_runs:
            return self.given_runs
        groups = max(len(self.cases), 1) * max(len(self.paths), 1)
        total = groups * max(math.prod(_list_sizes(self._settings(index)[2])) for index in range(groups))
        if total > MAX_RUNS:
            many = f"{total:,}" if total < 10**15 else f"about 10^{math.log10(total):.0f}"
            raise self.document.error(
                f"{many} combinations are over the limit of {MAX_RUNS:,} runs; set 'runs' to take a part of them",
                ["vary"],
            )
        return total

    def fingerprint(self) -> str:
        """Changes with all that decides a run. Call it after `plans`, which reads the traces."""
        groups = {"": self.vary + self.overrides} | {
            f"case {name}": group for name, group in self.cases.items()
        }
        groups |= {f"path {name}": group for name, group in self.paths.items()}
        settings = [(name, [(item.path, item.value) for item in group]) for name, group in groups.items()]
        for item in (item for group in groups.values() for item in group):
            if plain_key(item.path).endswith(".trace"):  # also those that only further runs would use
                for name in filter(None, draws.alternatives(item.value)):
                    self._trace(str(name), [item])
        content, _ = edited(self.content, "description", None)
        described = json.dumps([content, settings, self.seed, self._traces], sort_keys=True, default=str)
        return hashlib.sha256(described.encode()).hexdigest()[:16]

    def plans(self) -> Iterator[Plan]:
        first = self.plan(0)
        self._check_removals(first)
        yield first
        yield from map(self.plan, range(1, self.runs))

    def plan(self, index: int) -> Plan:
        """Depends on the seed and the index alone, so that more runs can be added later."""
        case, path, settings = self._settings(index)
        turn = index // (max(len(self.cases), 1) * max(len(self.paths), 1))
        generator = random.Random(f"{self.seed} {self.name} {index}")
        for _ in range(_MAX_REDRAWS):
            dealt = iter(draws.deal(turn, _list_sizes(settings)))
            content, varied, places = self.content, {}, {}
            for setting in settings:
                try:
                    value = setting.value[next(dealt)] if isinstance(setting.value, list) else setting.value
                    varied[setting.path] = draws.draw(value, generator)
                    content, place = edited(content, setting.path, varied[setting.path])
                except ValueError as error:
                    raise setting.error(str(error)) from None
                places[place] = setting
            traces: dict[str, list[int]] = {}
            states = self._validate(content, places, traces)
            scenario = states[0][1]
            if scenario.paths[0].bdp_packets >= (scenario.min_bdp or 0):
                return Plan(
                    scenario, states, content, index, generator.getrandbits(53), case, path, varied, traces
                )
        raise self.document.error("no draw gives a path that holds so many packets; lower it", ["min_bdp"])

    def _check_removals(self, plan: Plan) -> None:
        """Removing a misspelt key would change nothing, and say nothing."""
        groups = (self.vary, self.overrides, *self.cases.values(), *self.paths.values())
        for setting in {item.path: item for group in groups for item in group if item.value is None}.values():
            try:
                content, place = edited(plan.content, setting.path, "?")
                self._validate(content, {place: setting}, {})
            except ValueError as error:
                if "unknown key; did you mean" in str(error):
                    raise

    def _settings(self, index: int) -> tuple[str | None, str, list[Setting]]:
        cases, paths = self.cases or {"": []}, self.paths or {"plain": []}
        case_number, path_number = draws.deal(index, [len(cases), len(paths)])
        case, path = list(cases)[case_number], list(paths)[path_number]
        latest = {
            plain_key(item.path): item for item in (*self.vary, *self.overrides, *cases[case], *paths[path])
        }
        return case or None, path, list(latest.values())

    def _trace(self, name: str, settings: Iterable[Setting]) -> list[int]:
        if name not in self._traces:
            self._traces[name] = read_trace(self._trace_file(name, settings))
        return self._traces[name]

    def _trace_file(self, name: str, settings: Iterable[Setting]) -> Path:
        """Beside the file that names it, which may be a campaign; or else a shipped one."""
        documents = [self.document, *(item.document for item in settings if repr(name) in repr(item.value))]
        beside = documents[-1].path.parent / name
        return SHIPPED / name if not beside.exists() and (SHIPPED / name).is_file() else beside

    def _validate(
        self, content: dict[str, Any], places: dict[Location, Setting], traces: dict[str, list[int]]
    ) -> States:
        def trace(name: str) -> list[int]:
            traces[name] = self._trace(name, places.values())
            return traces[name]

        try:
            return timeline.states(content, {"read_trace": trace})
        except ValidationError as error:
            cause, location = explain(error)
        except MistakeAt as error:
            cause, location = str(error), error.location
        for place, setting in reversed(places.items()):
            pairs = list(zip(map(plain_key, place), map(plain_key, location), strict=False))
            if (len(location) >= len(place) or "unknown key" in cause) and all(a == b for a, b in pairs):
                raise setting.error(_plainer(cause, found_at(content, location), len(location) == len(place)))
        raise self.document.error(_plainer(cause, found_at(content, location), False), location)


def _plainer(cause: str, value: Any, varied: bool) -> str:
    wanted_one = str(value) in cause or cause.startswith("should be a valid")
    return (wanted_one and "valid list" not in cause and draws.misplaced(value, varied)) or cause


def _list_sizes(settings: list[Setting]) -> list[int]:
    for setting in settings:
        if setting.value == []:
            raise setting.error("the list is empty")
    return [len(setting.value) for setting in settings if isinstance(setting.value, list)]
