"""Quantities typed with their units: `10 Mbit/s`, `40 ms`, `64 kB`, `0.5 bdp`, `2 %`."""

import math
import re
from functools import cache
from typing import Any, NamedTuple

import pint

# Pint's stock registry would read "mbit" as a millibit and takes half a second to load.
_DEFINITIONS = """
second = [time] = s = sec = secs = seconds
millisecond = 1e-3 second = ms = msec = milliseconds
microsecond = 1e-6 second = us = usec = microseconds
minute = 60 second = min = minutes
hour = 3600 second = h = hours
bit = [size] = bits
kbit = 1e3 bit = kbits = kilobit
mbit = 1e6 bit = mbits = megabit
gbit = 1e9 bit = gbits = gigabit
byte = 8 bit = bytes
kbyte = 1e3 byte = kbytes = kilobyte
mbyte = 1e6 byte = mbytes = megabyte
gbyte = 1e9 byte = gbytes = gigabyte
kibyte = 1024 byte
mibyte = 1024 kibyte
gibyte = 1024 mibyte
bdp = [bdp]
packet = [packets] = packets = pkt = pkts
percent = [share] = pct
"""
_EXAMPLES = {"bit/s": "10 Mbit/s", "s": "40 ms", "byte": "64 kB", "bdp": "1 bdp", "packet": "50 packets",
             "percent": "1 %"}  # fmt: skip
_QUANTITY = re.compile(
    r"([-+]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\W\d]+(?:\s*/\s*[^\W\d]+)?|%)?"
)
_ABBREVIATED = re.compile(r"((?:[kKmMgG][iI]?)?)([bB])(?:(ps|PS)|\s*/\s*(\w+))?")


class Quantity(NamedTuple):
    value: float
    unit: str


@cache
def _registry() -> Any:
    return pint.UnitRegistry(_DEFINITIONS.splitlines())


def _spelled_out(unit: str) -> str:
    """Letter case matters in one place alone: `b` is a bit and `B` a byte."""
    short = _ABBREVIATED.fullmatch(unit)
    if not short:
        return unit.casefold().replace("%", "percent").replace("\N{GREEK SMALL LETTER MU}", "u")
    prefix, letter, per_second, divisor = short.groups()
    is_rate = bool(per_second or divisor)
    if per_second == "PS" or (letter == "b" and not is_rate):
        raise ValueError(f"'{unit}' could mean bits or bytes; write it like Mbit/s, MB/s, kbit or kB")
    return (prefix + ("bit" if letter == "b" else "byte") + (f"/{divisor or 's'}" if is_rate else "")).lower()


@cache
def _factor(unit: str, target: str) -> float | None:
    spelled = _spelled_out(unit)
    if target == "bit/s" and spelled.endswith("bit"):
        spelled += "/s"  # as tc and most people write a rate
    try:
        return float(_registry().Quantity(1.0, spelled).m_as(target))
    except (pint.PintError, ValueError):
        return None


def parse(text: object, *targets: str) -> Quantity:
    """Convert `text` to the first of `targets` that fits: bit/s, s, byte, bdp, packet or percent."""
    examples = " or ".join(f"'{_EXAMPLES[target]}'" for target in targets)
    typed = str(text).strip()
    if re.match(r"\d+,\d", typed):
        raise ValueError(
            f"the comma in '{typed}' is ambiguous; use a decimal point and no thousands separator"
        )
    match = _QUANTITY.fullmatch(typed)
    if not match or not math.isfinite(number := float(match[1].replace("_", ""))):
        raise ValueError(f"'{typed}' is not a number with a unit, like {examples}")
    if not match[2]:
        if number == 0:
            return Quantity(0.0, targets[0])
        raise ValueError(f"'{typed}' needs a unit, like {examples}")
    for target in targets:
        if (factor := _factor(match[2], target)) is not None:
            # Rounding keeps 50 ms from becoming 0.049999999999999996 s.
            if not math.isfinite(value := float(f"{number * factor:.14g}")):
                raise ValueError(f"'{typed}' is too large a number")
            return Quantity(value, target)
    raise ValueError(f"the unit '{match[2]}' does not fit here; write something like {examples}")
