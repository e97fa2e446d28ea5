"""From a folder of answer sheets to a table of marks, and feedback for each student."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...core import InputError
from ...core.files import replacing
from ...core.tables import write_csv
from ..marking import Mark, Verdict, mark
from ..sheets import Sheet, read_sheet
from .key import Key, StudentSet, read_key
from .roster import slug

MAX_FILES = 50_000

# What students hand back along with their sheet, and what file managers leave behind.
_NOT_ANSWERS = re.compile(r"(?i).*\.pcap(ng)?|readme\.(md|html)|thumbs\.db|desktop\.ini|[.~].*|.*~")
_CODE = re.compile(r"(?i)\bset\W{1,3}([0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4})\b")


@dataclass
class Grade:
    """One student's result. `marks` is empty where there is no sheet to grade, and `notes` says why."""

    set: StudentSet
    file: Path | None = None
    marks: dict[str, Mark] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def earned(self, capture: int | None = None) -> int | None:
        if not self.marks:
            return None
        return sum(
            question.points
            for question in self.set.questions
            if self.marks[question.label].verdict is Verdict.RIGHT
            and capture in (None, int(question.label[:-1]))
        )

    @property
    def possible(self) -> int:
        return sum(question.points for question in self.set.questions)


@dataclass(frozen=True)
class Grading:
    grades: list[Grade]
    problems: list[InputError]
    """One for each file that could not be graded."""


def _files(answers: Path, output: Path) -> Iterator[Path]:
    if not answers.is_dir():
        raise InputError("not a folder; put the students' answer files in one, unpacked", answers)
    own = {(output / name).resolve() for name in ("grades.csv", "feedback")}
    for count, path in enumerate(answers.rglob("*")):
        if count == MAX_FILES:
            raise InputError(f"holds more than the limit of {MAX_FILES:,} files", answers)
        hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(answers).parts)
        ours = not own.isdisjoint([path.resolve(), path.parent.resolve()])
        if path.is_file() and not (hidden or ours or _NOT_ANSWERS.fullmatch(path.name)):
            yield path


class _Names:
    """Finds the one student whose folder name, id or name is in a path, as course platforms put it there."""

    def __init__(self, key: Key) -> None:
        self._spelled = [
            (one, slug(one.student.id), set(slug(one.student.name).split("-"))) for one in key.sets
        ]

    def find(self, path: Path) -> StudentSet | None:
        joined = f"-{slug(str(path))}-"
        words, parts = set(joined.split("-")), {slug(part) for part in (path.stem, *path.parts)}
        by_id = [(one, id) for one, id, _ in self._spelled if id and f"-{id}-" in joined]
        # A bare number in a longer name may be a platform's own counter.
        for found in (
            [one for one, _ in by_id if f"-{one.folder}-" in joined],
            [one for one, id in by_id if not id.isdigit()],
            [one for one, _, name in self._spelled if name <= words and any(name)],
            [one for one, id in by_id if id in parts],
        ):
            if len(found) == 1:
                return found[0]
        return None


def _owner(sheet: Sheet, path: Path, named: StudentSet | None, key: Key) -> StudentSet:
    code = _CODE.search(sheet.text)
    if not code:
        if not named:
            raise InputError(
                "whose is this? It has no 'Set' line; put the student's name in the file's name", path
            )
        return named
    owner = next((one for one in key.sets if one.code == code[1].lower()), None)
    if not owner:
        raise InputError(f"the set {code[1]} is not in this key; is it from another assignment?", path)
    if named and named is not owner:
        raise InputError(f"named for {named.student.name}, but it is the sheet of {owner.student.name}", path)
    return owner


def _grade_one(grade: Grade, sheets: list[tuple[Path, Sheet]], problems: list[InputError]) -> None:
    filled = [(path, sheet) for path, sheet in sheets if sheet.answers]
    versions = {frozenset((label, one.text) for label, one in sheet.answers.items()) for _, sheet in filled}
    if len(versions) > 1:
        others = ", ".join(str(path) for path, _ in filled[1:])
        problem = InputError(
            f"{grade.set.student.name} also handed in {others}, which differs; keep one", filled[0][0]
        )
        problems.append(problem)
        grade.notes.append(str(problem))
    elif filled:
        grade.file, sheet = filled[0]
        for question in grade.set.questions:
            given = grade.marks[question.label] = mark(sheet.answers.get(question.label), question.expected)
            if given.verdict is Verdict.UNREADABLE:
                grade.notes.append(f"{question.label} could not be read ({given.remark})")
    elif not grade.notes:
        grade.notes.append("the sheet is blank" if sheets else "no answers handed in")


def _feedback(grade: Grade) -> Iterator[str]:
    yield f"{grade.set.student.name}: {grade.earned()} of {grade.possible} points"
    for question in grade.set.questions:
        given, capture = grade.marks[question.label], int(question.label[:-1])
        if question.label.endswith("a"):
            yield f"\nCapture {capture}. {grade.set.setups[capture - 1]}"
        yield f"  {question.label}  {given.verdict}: {question.ask}"
        if given.verdict is not Verdict.RIGHT:
            if given.typed:
                yield f"      You wrote: {given.typed[:200]!r}" + (
                    f" ({given.remark})" if given.remark else ""
                )
            yield f"      The answer: {question.expected}. {question.hint}"


def _write(grades: list[Grade], output: Path) -> None:
    captures = range(1, max(len(grade.set.setups) for grade in grades) + 1)
    header = [
        "student",
        "id",
        "points",
        "out_of",
        "percent",
        *(f"capture_{n}" for n in captures),
        "file",
        "notes",
    ]
    rows = []
    for grade in grades:
        student, earned = grade.set.student, grade.earned()
        percent = None if earned is None else round(100 * earned / grade.possible)
        each = [grade.earned(capture) for capture in captures]
        file = str(grade.file or "")
        rows.append(
            [student.name, student.id, earned, grade.possible, percent, *each, file, "; ".join(grade.notes)]
        )
        # Feedback gives the answers away, so whoever has yet to hand in a readable sheet gets none.
        feedback = output / "feedback" / f"{slug(grade.set.folder)}.txt"
        if grade.marks:
            with replacing(feedback) as draft:
                draft.write_text("\n".join(_feedback(grade)) + "\n", encoding="utf-8")
    write_csv(output / "grades.csv", header, rows)


def grade(mystery: str | Path, answers: str | Path, output: str | Path) -> Grading:
    """Grade every sheet in `answers`, and write `grades.csv` and `feedback/` in `output`."""
    key, answers, output = read_key(Path(mystery)), Path(answers), Path(output)
    labels = dict.fromkeys(question.label for one in key.sets for question in one.questions)
    grades = {one.code: Grade(one) for one in key.sets}
    sheets: dict[str, list[tuple[Path, Sheet]]] = {code: [] for code in grades}
    problems: list[InputError] = []
    files = sorted(_files(answers, output))
    if not files:
        raise InputError("holds no answer files", answers)
    names = _Names(key)
    for path in files:
        named = names.find(path.relative_to(answers))
        try:
            if path.suffix.lower() in (".doc", ".docx", ".odt", ".pages", ".pdf", ".xlsx", ".zip"):
                raise InputError("only plain text is graded; ask for answers.txt itself, unpacked", path)
            sheet = read_sheet(path, labels)
            sheets[_owner(sheet, path, named, key).code].append((path, sheet))
        except InputError as problem:
            problems.append(problem)
            if named:
                grades[named.code].notes.append(str(problem))
    for code, one in grades.items():
        _grade_one(one, sheets[code], problems)
    _write(list(grades.values()), output)
    return Grading(list(grades.values()), problems)
