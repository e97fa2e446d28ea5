"""Lessons: finding them, and laying one out for a student."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from ..core import InputError
from ..core.errors import suggest
from ..core.files import read_text
from ..core.yamlfile import MAX_BYTES, Document, read_yaml
from .formulae import MISTAKES, render
from .readme import from_template, write_readme
from .schema import Plan
from .sheets import SHEET, blank_sheet

COURSE = Path(__file__).with_name("course")
PLAN, HANDOUT, SCENARIO, RECORDING = "lesson.yaml", "handout.md", "scenario.yaml", "recording.zip"
RESULTS = "results"
_COPY = ".lesson"
"""In a student's folder: the lesson's own files, so that the folder works wherever it is moved."""


@dataclass(frozen=True)
class Lesson:
    folder: Path
    document: Document
    plan: Plan

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def handout(self) -> str:
        parts = {"recorded": (self.folder / RECORDING).exists()}
        values = {name: from_template(f"{name}.md", parts) for name in ("record", "look")}
        numbers = iter(self.plan.numbered())
        for group, questions in self.plan.questions.items():
            values[group] = "\n".join(f"{next(numbers)}. {question.wording}" for question in questions)
        try:
            body = render(read_text(self.folder / HANDOUT, MAX_BYTES), values)
        except InputError:
            raise
        except MISTAKES as error:
            cause = f"{error}; between {{{{ }}}} may stand {', '.join(values)}"
            raise InputError(cause, self.folder / HANDOUT, getattr(error, "lineno", None)) from None
        for group in self.plan.questions:
            if values[group] not in body:
                raise InputError(
                    f"the questions under '{group}' are not shown; add {{{{ {group} }}}}",
                    self.folder / HANDOUT,
                )
        return from_template("handout.md", {"plan": self.plan, "body": body})


def _read(folder: Path) -> Lesson:
    document = read_yaml(folder / PLAN)
    return Lesson(folder, document, document.validate(Plan))


def list_lessons(course: str | Path | None = None) -> list[Lesson]:
    """The shipped course, or the lessons in the folders under `course`, in teaching order."""
    found = [_read(plan.parent) for plan in sorted(Path(course or COURSE).glob(f"*/{PLAN}"))]
    if not found:
        raise InputError(f"none of its folders holds a {PLAN}", course)
    return sorted(found, key=lambda lesson: lesson.plan.order)


def find_lesson(name: str | Path) -> Lesson:
    """By its folder, or by its name or number in the shipped course."""
    if Path(name, PLAN).is_file():
        return _read(Path(name))
    typed = str(name).strip().lower()
    if typed.isdecimal():
        typed = next((one.name for one in list_lessons() if str(one.plan.order) == typed.lstrip("0")), typed)
    shipped = [plan.parent.name for plan in COURSE.glob(f"*/{PLAN}")]
    if typed not in shipped:
        raise InputError(
            f"'{name}' is neither a lesson nor a folder with a {PLAN}; {suggest(typed, shipped)}"
        )
    return _read(COURSE / typed)


def lesson_in(folder: Path) -> Lesson:
    """The lesson that `start` laid out in `folder`."""
    if not (folder / _COPY / PLAN).is_file():
        cause = "no lesson was started here; go into the folder that 'tcplab lesson start' made, or name it"
        raise InputError(cause, folder.resolve())
    return _read(folder / _COPY)


def start(name: str | Path, output: str | Path | None = None) -> Path:
    """Lay a lesson out in a new folder, by default one of its name, and return that."""
    lesson = find_lesson(name)
    handout, folder = lesson.handout(), Path(output or lesson.name)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(
            "already exists, and may hold your work; go on there, or name another with -o", folder
        )
    files = [file for file in lesson.folder.iterdir() if file.is_file()]
    (folder / _COPY).mkdir(parents=True)
    for file in files:
        shutil.copyfile(
            file,
            folder / _COPY / file.name if file.name in (PLAN, HANDOUT, RECORDING) else folder / file.name,
        )
    write_readme(folder, handout)
    questions = {label: question.wording for label, question in lesson.plan.numbered().items()}
    (folder / SHEET).write_text(blank_sheet([lesson.plan.title], questions), encoding="utf-8")
    return folder
