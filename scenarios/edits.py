"""Changes to a scenario's content by dotted path, as sweeps and timelines make them."""

import re
from collections.abc import Mapping
from typing import Any

from ..core.errors import suggest
from ..core.yamlfile import Location, plain_key

_MAX_STEPS = 20
_INDEX = re.compile(r"\[([\w-]+)\]")  # flows[0] is flows.0


def edited(content: Any, path: str, value: Any) -> tuple[Any, Location]:
    """A copy with `value` at `path`, or without that key if it is None; and where that is."""
    if path.count(".") > _MAX_STEPS:
        raise ValueError("no scenario has keys that lie so deep")
    step, _, rest = _INDEX.sub(r".\1", path).partition(".")
    key: str | int
    if isinstance(content, list):
        copy: Any = list(content)
        key = _position(content, step)
    elif isinstance(content, Mapping) or content is None:
        copy = dict(content or {})
        spellings = {plain_key(known): known for known in copy}
        if plain_key(path) in spellings:  # a key with dots of its own, as in an event's `set`
            step, rest = path, ""
        key = spellings.get(plain_key(step), step)
        if value is None and (not rest or key not in copy):
            copy.pop(key, None)
            return copy, (key,)
    else:
        raise ValueError(f"'{content}' is a single value, so it has no '{step}'")
    if not rest:
        copy[key] = value
        return copy, (key,)
    copy[key], below = edited(copy[key] if isinstance(copy, list) else copy.get(key), rest, value)
    return copy, (key, *below)


def found_at(content: Any, location: Location) -> Any:
    """What is written at `location`, however its keys are spelled; None if nothing is."""
    for step in location:
        if isinstance(content, Mapping):
            content = next(
                (value for key, value in content.items() if plain_key(key) == plain_key(step)), None
            )
        elif isinstance(content, list) and isinstance(step, int) and step < len(content):
            content = content[step]
        else:
            return None
    return content


def _position(items: list[Any], step: str) -> int:
    """Items go by their name or by their position from 0."""
    names = [
        str(next((name for key, name in item.items() if plain_key(key) == "name"), index))
        if isinstance(item, Mapping)
        else str(index)
        for index, item in enumerate(items)
    ]
    for spelling in (str, plain_key):
        if spelling(step) in (spelled := list(map(spelling, names))):
            return spelled.index(spelling(step))
    if step.isdecimal() and int(step) < len(items):
        return int(step)
    raise ValueError(f"the list has no '{step}'; {suggest(step, names)}")
