"""Changes to a scenario's content by dotted path, as sweeps and timelines make them."""

from collections.abc import Mapping
from typing import Any

from ..core.errors import suggest
from ..core.yamlfile import Location, plain_key


def edited(content: Any, path: str, value: Any) -> tuple[Any, Location]:
    """A copy with `value` at `path`, or without that key if it is None; and where that is."""
    step, _, rest = path.partition(".")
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


def _position(items: list[Any], step: str) -> int:
    """Items go by their name or by their position from 0."""
    names = [
        str(next((name for key, name in item.items() if plain_key(key) == "name"), index))
        if isinstance(item, Mapping)
        else str(index)
        for index, item in enumerate(items)
    ]
    if step in names:
        return names.index(step)
    if step.isdecimal() and int(step) < len(items):
        return int(step)
    raise ValueError(f"the list has no '{step}'; {suggest(step, names)}")
