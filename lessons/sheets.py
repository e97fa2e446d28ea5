"""Answer sheets: plain text that students fill in with any editor, read as they really type it."""

import re
import textwrap
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..core import InputError
from ..core.files import read_text

SHEET = "answers.txt"
MAX_BYTES = 200_000

_LABEL = r"(?:(?:answer|question|q) ?)?0*(\d{1,3})[ .]?\(?([a-z])?\)?"
_AS_PRINTED = re.compile(rf"{_LABEL} ?:(.*)", re.IGNORECASE)
# After a bare number, a space, a comma or a point may belong to a quantity: "2.5 Mbit/s" is no answer to 2.
_RETYPED = re.compile(rf"{_LABEL}(?: ?[=;\t]|\.(?!\d)|(?<=\))|(?<=[a-z])[ ,]|(?<=[a-z])$)(.*)", re.IGNORECASE)


@dataclass
class Answer:
    line: int
    text: str
    repeated_on: int | None = None
    """The line of a second, different answer to the same question."""


@dataclass
class Sheet:
    text: str
    answers: dict[str, Answer] = field(default_factory=dict)


def comment(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 100, initial_indent="# ", subsequent_indent="# ") + "\n"


def blank_sheet(heading: Iterable[str], questions: Mapping[str, str]) -> str:
    advice = "Type each answer after its colon, and save this file as plain text. Lines with a # are ignored."
    blanks = (f"\n{comment(question)}{label}: \n" for label, question in questions.items())
    return "".join([*map(comment, [*heading, advice]), *blanks])


def _labelled(pattern: re.Pattern[str], line: str, labels: Collection[str]) -> tuple[str, str] | None:
    match = pattern.fullmatch(line)
    if match and (label := match[1] + (match[2] or "").lower()) in labels:
        return label, match[3].strip()
    return None


def read_sheet(path: Path, labels: Collection[str]) -> Sheet:
    """The filled answers by label. An answer runs on until the next label."""
    text = unicodedata.normalize("NFKC", read_text(path, MAX_BYTES))
    if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
        raise InputError("not plain text; save the file as plain text with the encoding UTF-8", path)
    lines = [line.strip().replace('"', "") for line in text.splitlines()]
    printed = [_labelled(_AS_PRINTED, line, labels) for line in lines]
    # A numbered list inside an explanation must not pass for answers to earlier questions.
    filled = {found[0] for found in printed if found and found[1]}
    entries: list[tuple[str, int, list[str]]] = []
    for number, (line, found) in enumerate(zip(lines, printed, strict=True), 1):
        if found := found or _labelled(_RETYPED, line, set(labels) - filled):
            entries.append((found[0], number, [found[1]]))
        elif entries and not line.startswith("#"):
            entries[-1][2].append(line)
    if not entries:
        raise InputError(f"holds no answers; each needs a line like '{next(iter(labels))}: ...'", path)

    sheet = Sheet(text)
    for label, number, parts in entries:
        if typed := "\n".join(filter(None, parts)):
            first = sheet.answers.setdefault(label, Answer(number, typed))
            if first.text.casefold() != typed.casefold():
                first.repeated_on = number
    return sheet
