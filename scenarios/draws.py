"""The values under `vary`: lists to deal out, distributions to draw from, and fixed values."""

import math
import random
import re
from collections.abc import Sequence
from typing import Any

from ..core import units
from ..core.errors import suggest
from ..core.yamlfile import plain_key

DISTRIBUTIONS = ("uniform", "log_uniform", "choice")
_UNITS = ("bit/s", "s", "byte", "bdp", "packet", "percent")
_LARGEST = 1e18
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def distribution(value: Any) -> str | None:
    name = plain_key(next(iter(value))) if isinstance(value, dict) and len(value) == 1 else None
    return name if name in DISTRIBUTIONS else None


def quantity(text: Any) -> units.Quantity:
    """A plain number has the unit ''."""
    if _NUMBER.fullmatch(str(text).strip()):
        return units.Quantity(float(text), "")
    typed = str(text).lower()
    # To a field that takes a rate, "10 Mbit" is one; here nothing says so, and bits are never sizes.
    return units.parse(text, *(_UNITS if "bit" in typed or "/" in typed or "ps" in typed else _UNITS[1:]))


def draw(value: Any, generator: random.Random) -> Any:
    if not (name := distribution(value)):
        return value
    (options,) = value.values()
    if name == "choice":
        if not isinstance(options, list) or not options:
            raise ValueError("'choice' needs a list, like [reno, cubic]")
        return draw(generator.choice(options), generator)
    if not isinstance(options, list) or len(options) != 2:
        raise ValueError(f"'{name}' needs its two ends, like [30 ms, 120 ms]")
    low, high = map(quantity, options)
    if low.unit != high.unit and low.value != 0:
        raise ValueError("both ends need the same kind of unit")
    if low.value > high.value:
        raise ValueError("give the lower end first")
    if not high.value - low.value < _LARGEST:
        raise ValueError("the ends lie too far apart")
    if name == "log_uniform" and low.value <= 0:
        raise ValueError("both ends of 'log_uniform' must be above zero")
    whole = not high.unit and all(str(end).strip().isdecimal() for end in options)
    top = high.value + whole
    if name == "uniform":
        number = generator.uniform(low.value, top)
    else:
        number = math.exp(generator.uniform(math.log(low.value), math.log(top)))
    return min(int(number), int(high.value)) if whole else _spelled(number, high.unit)


def alternatives(value: Any) -> list[Any]:
    """All that a list or a `choice` can give."""
    if distribution(value) == "choice":
        (value,) = value.values()
    return [one for item in value for one in alternatives(item)] if isinstance(value, list) else [value]


def misplaced(value: Any, varied: bool) -> str | None:
    """Why a list or a distribution stands where one value belongs. `varied`: it is a whole entry of `vary`."""
    if varied and isinstance(value, dict) and len(value) == 1:
        ((name, options),) = value.items()
        if isinstance(options, list):
            return f"'{name}' is no distribution; {suggest(plain_key(name), DISTRIBUTIONS)}"
    if isinstance(value, list) or distribution(value):
        return "one value belongs here; to vary it, give its whole dotted path as a key under 'vary'"
    return None


def _spelled(number: float, unit: str) -> str:
    factor, name = {
        "bit/s": (1e-6, "Mbit/s"),
        "s": (1e3, "ms"),
        "byte": (1e-3, "kB"),
        "percent": (1, "%"),
    }.get(unit, (1, unit))
    return f"{float(f'{number * factor:.4g}'):g} {name}".strip()


def deal(index: int, sizes: Sequence[int]) -> list[int]:
    """Combination number `index`. A full round holds each once, and even a part of it varies every list."""
    digits, shift = [], 0
    for size in sizes:
        index, digit = divmod(index, size)
        shift += digit
        digits.append(shift % size)
    return digits
