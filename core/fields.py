"""Types for the fields of YAML schemas: quantities with units and ranges, names and choices."""

import pkgutil
import re
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, GetPydanticSchema, WithJsonSchema
from pydantic_core import core_schema

from . import units
from .errors import suggest
from .yamlfile import MistakeAt, Strict, plain_key


def _parsed_by(parse: Callable[[Any], Any]) -> GetPydanticSchema:
    text = {"type": ["string", "number"]}
    return GetPydanticSchema(
        lambda *_: core_schema.no_info_plain_validator_function(parse), lambda *_: dict(text)
    )


def _ranged(*ranges: tuple[str, str, str]) -> Callable[[Any], units.Quantity]:
    """A parser for any of several (unit, lowest, highest)."""

    def parse(text: Any) -> units.Quantity:
        quantity = units.parse(text, *(unit for unit, _, _ in ranges))
        unit, lowest, highest = next(bounds for bounds in ranges if bounds[0] == quantity.unit)
        low, high = units.parse(lowest, unit).value, units.parse(highest, unit).value
        if not low * (1 - 1e-9) <= quantity.value <= high * (1 + 1e-9):
            raise ValueError(f"'{text}' is out of range; give from {lowest} to {highest}")
        return quantity

    return parse


def number_in(unit: str, lowest: str, highest: str) -> GetPydanticSchema:
    """A quantity held as a plain number of `unit`; a percentage becomes a fraction."""
    parse = _ranged((unit, lowest, highest))
    return _parsed_by(lambda text: parse(text).value / (100 if unit == "percent" else 1))


def quantity_in(*ranges: tuple[str, str, str]) -> GetPydanticSchema:
    """A quantity that keeps its unit, because what `bdp` or `%` comes to depends on the path."""
    return _parsed_by(_ranged(*ranges))


def choice(options: Any) -> BeforeValidator:
    """Lets a `Literal` forgive letter case and suggest the nearest option."""

    def check(text: Any) -> str:
        if (name := plain_key(text)) not in get_args(options):
            raise ValueError(f"'{text}' is unknown; {suggest(name, get_args(options))}")
        return name

    return BeforeValidator(check)


def kinds_in(package: str) -> dict[str, Any]:
    """The models in a package's modules that give `kind` a default, by that name."""
    path = import_module(package).__path__
    modules = [import_module(f"{package}.{module.name}") for module in pkgutil.iter_modules(path)]
    kinds = (
        (found.model_fields.get("kind"), found)
        for module in modules
        for found in vars(module).values()
        if isinstance(found, type) and issubclass(found, Strict)
    )
    return {kind.default: model for kind, model in kinds if kind and not kind.is_required()}


def by_kind(kinds: Mapping[str, Any], default: str) -> GetPydanticSchema:
    """One of several models, picked by the key `kind`."""

    def pick(given: Any, info: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError(f"expected keys with values, like 'kind: {default}'")
        kind = plain_key(next((value for key, value in given.items() if plain_key(key) == "kind"), default))
        if kind not in kinds:
            raise MistakeAt(f"'{kind}' is unknown; {suggest(kind, kinds)}", "kind")
        rest = {key: value for key, value in given.items() if plain_key(key) != "kind"}
        return kinds[kind].model_validate(rest, context=info.context)

    return GetPydanticSchema(
        lambda *_: core_schema.with_info_plain_validator_function(pick),
        lambda _, describe: {"anyOf": [describe(model.__pydantic_core_schema__) for model in kinds.values()]},
    )


def _name(text: Any) -> str:
    if not re.fullmatch(r"\w[\w-]{0,59}", str(text)):
        raise ValueError(f"'{text}' cannot be a name; use up to 60 letters, digits, '-' and '_'")
    return str(text)


RATES = ("bit/s", "8 kbit/s", "10 Gbit/s")
PERCENT_OF_RATE = ("percent", "0.01 %", "1000 %")
BDPS = ("bdp", "0.001 bdp", "1000 bdp")
PACKETS = ("packet", "1 packet", "100000 packets")

Name = Annotated[str, BeforeValidator(_name), WithJsonSchema({"type": "string"})]
Rate = Annotated[float, number_in(*RATES)]
Delay = Annotated[float, number_in("s", "0 ms", "10 s")]
Moment = Annotated[float, number_in("s", "0 s", "24 h")]
Duration = Annotated[float, number_in("s", "1 ms", "24 h")]
Share = Annotated[float, number_in("percent", "0 %", "100 %")]
Bytes = Annotated[float, number_in("byte", "1 B", "1000 GB")]
RateOrShare = Annotated[units.Quantity, quantity_in(RATES, PERCENT_OF_RATE)]
Amount = Annotated[units.Quantity, quantity_in(("byte", "1 kB", "1 GB"), BDPS, PACKETS)]
Buffer = Annotated[
    units.Quantity, quantity_in(("byte", "1 kB", "1 GB"), BDPS, PACKETS, ("s", "0.1 ms", "60 s"))
]


def in_bits_per_second(rate: units.Quantity, whole: float) -> float:
    return rate.value * whole / 100 if rate.unit == "percent" else rate.value


def in_bytes(amount: units.Quantity, bits_per_second: float, rtt: float, packet: float) -> float:
    per_unit = {"byte": 1, "packet": packet, "s": bits_per_second / 8, "bdp": bits_per_second / 8 * rtt}
    return amount.value * per_unit[amount.unit]
