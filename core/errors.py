"""Failures that users can act on. The command prints them as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike


class TcplabError(Exception):
    """The job could not be done, although its input was sound."""

    exit_status = 1


class InputError(TcplabError, ValueError):
    """Something that the user gave is wrong; the message names the file, the place and the cause."""

    exit_status = 2

    def __init__(self, cause: str, file: str | PathLike[str] | None = None, line: int | None = None) -> None:
        place = ":".join(str(part) for part in (file, line) if part is not None)
        super().__init__(f"{place}: {cause}" if place else cause)


def suggest(given: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest choice, or else all of them."""
    names = sorted(choices)
    nearest = get_close_matches(given.lower(), names, n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else f"the choices are {', '.join(names)}"
