"""Class lists: a spreadsheet's CSV, a course platform's export, or one name on each line."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

from ...core import InputError
from ...core.files import read_text
from ...core.tables import MISSING, column_name, read_table

MAX_BYTES = 5_000_000
MAX_STUDENTS = 2_000

_NAME = ("name", "full_name", "student_name", "student", "students", "names")
_FIRST = ("first_name", "given_name", "forename", "first")
_LAST = ("last_name", "surname", "family_name", "last")
_ID = ("student_id", "id", "id_number", "student_number", "student_no", "username", "login", "user_id")
_EMAIL = ("email", "email_address", "mail")
_HEADERS = {title.replace("_", ""): title for title in (*_NAME, *_FIRST, *_LAST, *_ID, *_EMAIL)}
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


def slug(text: str) -> str:
    """Lower-case words without accents, joined by dashes: a safe file name on every system."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))
    return "-".join(re.findall(r"[^\W_]+", plain))


class Student(BaseModel, frozen=True):
    name: str
    id: str = ""

    @property
    def identity(self) -> str:
        """What stays the same when the roster is sorted, extended or saved by another program."""
        return self.id.casefold() or self.name.casefold()

    @property
    def folder(self) -> str:
        folder = "-".join(filter(None, [slug(self.name)[:30], slug(self.id)[:30] * (self.id != self.name)]))
        return f"{folder}-student" if _WINDOWS_DEVICES.fullmatch(folder) else folder


def _titles(line: str) -> list[str]:
    separator = next((mark for mark in "\t;|" if mark in line), ",")
    cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
    return [column_name(cell).replace("_", "") for cell in cells]


def _find_header(lines: list[str]) -> tuple[int, list[str]]:
    """The header's line and its cells, known ones in their usual spelling; 0 and none if there is none."""
    rows = [(number, cells) for number, cells in enumerate(map(_titles, lines[:100]), 1) if any(cells)]
    for (number, cells), (_, below) in pairwise([*rows, (0, list[str]())]):
        known, known_below = (len(_HEADERS.keys() & set(row)) for row in (cells, below))
        # A title such as "Students" is a known word too, but the real header follows it.
        is_title = known_below > known or (known_below and sum(map(bool, cells)) == 1)
        if known and not is_title:
            return number, [_HEADERS.get(cell, "") for cell in cells]
    return 0, []


def _from_table(path: Path, header: list[str]) -> Iterator[tuple[int, str, str]]:
    table = read_table(path, list(filter(None, header)), max_bytes=MAX_BYTES, pad_short_rows=True)

    def column(names: tuple[str, ...]) -> list[str]:
        found = table.find(*names)
        return table.text(found) if found else [""] * len(table)

    for line, name, first, last, id, email in zip(
        table.lines, *map(column, (_NAME, _FIRST, _LAST, _ID, _EMAIL)), strict=True
    ):
        id, email = ("" if cell.lower() in MISSING else cell for cell in (id, email))
        # Beside a surname, a column called "name" holds the given name.
        full = f"{first or name} {last}" if last and (first or last not in name) else name or first
        yield int(line), full.strip() or id or email, id or email


def _from_lines(path: Path, lines: list[str], skip: int) -> Iterator[tuple[int, str, str]]:
    """A single column is read line by line, since a typed "Surname, Given" is one name."""
    for number, line in enumerate(lines[skip:], skip + 1):
        name = line.strip(' \t,;"')
        if name and not name.startswith("#"):
            if re.search(r"[;\t|]|,.*[,@\d]|\d,|\0", name):
                cause = (
                    "has several columns but no header; add a first row that calls one of them 'name' or 'id'"
                )
                raise InputError(cause, path, number)
            yield number, re.sub(r"^(?:\d+[.)]|[-*\u2022])\s+", "", name), ""


def read_roster(path: Path) -> tuple[list[Student], list[InputError]]:
    """The students, and what is wrong with each row that was left out."""
    lines = unicodedata.normalize("NFC", read_text(path, MAX_BYTES)).splitlines()
    start, header = _find_header(lines)
    rows = _from_table(path, header) if len(header) > 1 else _from_lines(path, lines, start)
    students: dict[str, tuple[int, Student]] = {}
    problems = []
    for line, name, id in rows:
        student = Student(name=" ".join(name.split()), id=id)
        if not student.folder:
            problems.append(InputError("this row has no name or id, and is left out", path, line))
        elif student.identity in students:
            first = students[student.identity][0]
            cause = (
                f"'{id or name}' is on line {first} too, and is left out here; give namesakes different ids"
            )
            problems.append(InputError(cause, path, line))
        else:
            students[student.identity] = line, student
        if len(students) > MAX_STUDENTS:
            raise InputError(f"more than the limit of {MAX_STUDENTS:,} students", path, line)
    if not students:
        raise InputError("names no student", path)
    return [student for _, student in students.values()], problems
