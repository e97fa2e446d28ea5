"""Quantities and counts as people read them."""


def _scaled(value: float, steps: tuple[tuple[float, str], ...]) -> str:
    rounded = float(f"{value:.3g}")
    factor, unit = next((step for step in steps if abs(rounded) >= step[0]), steps[-1])
    return f"{float(f'{value / factor:.3g}'):g} {unit}"


def rate(bits_per_second: float) -> str:
    return _scaled(bits_per_second, ((1e9, "Gbit/s"), (1e6, "Mbit/s"), (1e3, "kbit/s"), (1, "bit/s")))


def size(byte_count: float) -> str:
    return _scaled(byte_count, ((1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B")))


def duration(seconds: float) -> str:
    if seconds < 120:
        return _scaled(seconds, ((1, "s"), (1e-3, "ms")))
    return _scaled(seconds, ((3600, "h"), (60, "min")))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
