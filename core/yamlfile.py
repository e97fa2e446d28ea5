"""YAML files checked against a pydantic model, with every complaint tied to its line."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from .errors import InputError, suggest
from .files import read_text

MAX_BYTES = 1_000_000
MAX_DEPTH = 60
MAX_VALUES = 200_000

Location = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)


class MistakeAt(ValueError):
    """Raised by a validator to blame a key below the object that it checks."""

    def __init__(self, cause: str, *location: str | int) -> None:
        super().__init__(cause)
        self.location = location


class Strict(BaseModel):
    """The base of all schemas: it forgives the spelling `Congestion-Control`, but no unknown key."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _know_every_key(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        cleaned = {}
        for key, value in given.items():
            if (name := plain_key(key)) not in known:
                raise MistakeAt(f"unknown key; {suggest(name, known)}", key)
            if name in cleaned:
                raise MistakeAt("this key is given twice", key)
            cleaned[name] = value
        return cleaned


def plain_key(key: object) -> str:
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


@dataclass(frozen=True)
class Document:
    """A file's content as dicts, lists and strings. The schema, not YAML 1.1, says what `no` or `010` mean."""

    path: Path
    content: Any
    lines: dict[Location, int]

    def error(self, cause: str, location: Sequence[str | int] = ()) -> InputError:
        """An error at the deepest part of `location` that the file spells out."""
        found: Location = ()
        for step in location:
            key = step if isinstance(step, int) else plain_key(step)
            if (*found, key) in self.lines:
                found = (*found, key)
        name = ".".join(map(str, found))
        return InputError(f"{name}: {cause}" if name else cause, self.path, self.lines.get(found, 1))

    def validate(self, model: type[Model], context: Any = None) -> Model:
        try:
            return model.model_validate(self.content, context=context)
        except ValidationError as error:
            raise self.error(*explain(error)) from None


def explain(error: ValidationError) -> tuple[str, Location]:
    """The first complaint in plain words, and the keys that lead to it."""
    first = error.errors()[0]
    location = tuple(first["loc"])
    if (raised := first.get("ctx", {}).get("error")) is not None:
        return str(raised), location + getattr(raised, "location", ())
    if first["type"] == "missing":
        return f"the key '{location[-1]}' is missing", location[:-1]
    if first["type"] in ("model_type", "dict_type", "model_attributes_type"):
        return "expected keys with values, like 'name: example'", location
    given = f", not '{first['input']}'" if isinstance(first["input"], str) else ""
    return first["msg"].replace("Input should", "should") + given, location


def read_yaml(path: Path) -> Document:
    text = read_text(path, MAX_BYTES)
    try:
        root = yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        cause = str(error.problem)
        if "'\\t'" in cause:
            cause = "it has a tab; indent with spaces"
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(f"not valid YAML: {cause}", path, line) from None
    except yaml.YAMLError as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}", path) from None
    except RecursionError:
        raise InputError(f"nested deeper than {MAX_DEPTH} levels", path) from None
    if root is None:
        raise InputError("the file is empty", path)
    builder = _Builder(path)
    return Document(path, builder.build(root, (), 0), builder.lines)


class _Builder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[Location, int] = {}
        self.values = 0

    def build(self, node: yaml.Node, location: Location, depth: int) -> Any:
        line = node.start_mark.line + 1
        self.lines.setdefault(location, line)
        self.values += 1
        if depth > MAX_DEPTH:
            raise InputError(f"nested deeper than {MAX_DEPTH} levels", self.path, line)
        if self.values > MAX_VALUES:
            raise InputError(f"expands to more than {MAX_VALUES:,} values", self.path, line)
        if not node.tag.startswith("tag:yaml.org,2002:") or ":python/" in node.tag:
            raise InputError(f"the tag '{node.tag}' is not allowed", self.path, line)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*location, index), depth + 1) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, location, depth)
        return None if node.tag.endswith(":null") else node.value

    def _mapping(self, node: yaml.MappingNode, location: Location, depth: int) -> dict[str, Any]:
        inherited: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise InputError("a key must be plain text", self.path, line)
            if key.tag.endswith(":merge"):
                for parent in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(parent, yaml.MappingNode):
                        raise InputError("'<<' needs keys with values to merge", self.path, line)
                    inherited = self.build(parent, location, depth + 1) | inherited
                continue
            below = (*location, plain_key(key.value))
            if key.value in own:
                raise InputError(
                    f"the key '{key.value}' is already set on line {self.lines[below]}; keep one",
                    self.path,
                    line,
                )
            self.lines[below] = line
            own[key.value] = self.build(value, below, depth + 1)
        return inherited | own
