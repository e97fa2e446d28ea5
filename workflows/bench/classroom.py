"""The classroom: mystery captures for a class, grading them, and the commands of a lesson."""

from collections.abc import Iterator
from pathlib import Path

from ._measuring import TCPLAB, Measurement, timed

_STUDENTS, _MYSTERY_LIMIT, _RUN_LIMIT = 30, 300, 60
_LESSON = "sharing"  # long runs with many flows


def _command(case: str, *arguments: str | Path, limit: int | None = None) -> Measurement:
    seconds, memory = timed([*TCPLAB, *arguments])
    target, met = (f"<= {limit} s", seconds <= limit) if limit else (None, None)
    return Measurement(case, seconds, "s", memory_mb=memory, target=target, met=met)


def run(folder: Path, scale: float) -> Iterator[Measurement]:
    lesson, roster, exam = folder / "lesson", folder / "class.txt", folder / "exam"
    yield _command("lesson start", "lesson", "start", _LESSON, "-o", lesson)
    results = lesson / "results"
    yield _command(f"run of '{_LESSON}'", "run", lesson / "scenario.yaml", "-o", results, limit=_RUN_LIMIT)
    yield _command("plot", "plot", results)
    yield _command("lesson check", "lesson", "check", lesson)

    students = max(round(_STUDENTS * scale), 1)
    roster.write_text("".join(f"Student {number}\n" for number in range(students)), encoding="utf-8")
    limit = _MYSTERY_LIMIT if students == _STUDENTS else None
    yield _command(f"5 captures each for {students}", "lesson", "mystery", roster, "-o", exam, limit=limit)
    for sheet in exam.glob("students/*/answers.txt"):
        sheet.write_text(sheet.read_text(encoding="utf-8").replace(": \n", ": 1\n"), encoding="utf-8")
    yield _command(f"grading {students}", "lesson", "grade", exam, exam / "students", "-o", folder / "marks")
