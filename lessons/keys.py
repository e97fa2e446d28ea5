"""Answer keys, computed from a student's own results."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median
from typing import Any

import jinja2

from ..core import InputError
from ..core.files import read_text
from ..core.yamlfile import plain_key
from .catalogue import RESULTS, Lesson, lesson_in
from .formulae import MISTAKES, evaluate, render
from .marking import Amount, Choice, Expected, Mark, Verdict, in_base_units, mark
from .schema import Question
from .sheets import SHEET, Answer, read_sheet

_MAX_FILE_BYTES = 64_000_000


class NotYet(Exception):
    """A formula needs a result that the student has not made yet."""


@dataclass(frozen=True)
class Solution:
    label: str
    question: Question
    expected: Expected | None
    """None for an open question, and for one that must wait."""
    why: str
    waiting: bool = False
    """The results that it needs are missing, and `why` says which."""


@dataclass(frozen=True)
class AnswerKey:
    solutions: list[Solution]
    warnings: list[str]


@dataclass(frozen=True)
class Checked:
    key: AnswerKey
    marks: dict[str, Mark]


def _typical(values: list[Any]) -> Any:
    if isinstance(values[0], int | float):
        return median(values)
    return Counter(values).most_common(1)[0][0]


def _cases(results: Path, warnings: list[str]) -> dict[str, Any]:
    """For each case its first flow's measures, and every flow's under its name. Repeats give their median."""
    from ..analysis.runplots import measure_runs

    found: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for run in measure_runs(results) if (results / "runs").is_dir() else ():
        for flow in run.flows:
            found[plain_key(run.case)][plain_key(flow.flow)].append(asdict(flow))
        if run.fault:
            warnings.append(f"{run.run.name} is not to be trusted: {run.fault}")
    cases = {}
    for case, flows in found.items():
        typical = {
            name: {key: _typical([run[key] for run in runs]) for key in runs[0]}
            for name, runs in flows.items()
        }
        cases[case] = typical | next(iter(typical.values()))
    return cases


def _file(path: Path) -> Any:
    text = read_text(path, _MAX_FILE_BYTES)
    try:
        if path.suffix == ".jsonl":
            return [json.loads(line) for line in text.splitlines() if line.strip()] or None
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InputError("not JSON; run the hand-out's command that writes it again", path) from None


def _missing(cause: str) -> jinja2.Undefined:
    return jinja2.StrictUndefined(hint=cause, exc=NotYet)  # type: ignore[arg-type]


def _names(lesson: Lesson, folder: Path, warnings: list[str]) -> dict[str, Any]:
    from ..scenarios import load_sweeps

    scenario = folder / "scenario.yaml"
    planned = [
        name for sweep in load_sweeps([scenario] * scenario.exists()) for name in sweep.cases or [sweep.name]
    ]
    unrecorded = "this needs the results: type 'tcplab run scenario.yaml -o results'"
    names = {plain_key(case): _missing(unrecorded) for case in planned} | _cases(folder / RESULTS, warnings)
    for name, file in lesson.plan.files.items():
        content = _file(folder / file) if (folder / file).is_file() else None
        names[name] = (
            _missing(f"this needs {file}, which a command in the hand-out writes")
            if content is None
            else content
        )
    return names


def _expected(question: Question, names: Mapping[str, Any]) -> Expected | None:
    if question.answer is None:
        return None
    value = evaluate(question.answer, names)
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        raise NotYet("these results do not settle it; record them again, or type 'tcplab lesson replay'")
    if question.choices:
        if str(value) not in question.choices:
            raise NotYet(f"these results give '{value}', which the question does not foresee")
        return Choice(value=str(value), choices=question.choices)
    number = float(value) / in_base_units(question.unit).value
    return Amount(value=number, unit=question.unit, tolerance=question.tolerance, margin=question.margin)


def _solve(lesson: Lesson, folder: Path) -> AnswerKey:
    key = AnswerKey([], [])
    names = _names(lesson, folder, key.warnings)
    for group, questions in lesson.plan.questions.items():
        for index, question in enumerate(questions):
            label = str(len(key.solutions) + 1)
            try:
                expected = _expected(question, names)
                solution = Solution(label, question, expected, " ".join(render(question.why, names).split()))
            except NotYet as lack:
                solution = Solution(label, question, None, str(lack), waiting=True)
            except ZeroDivisionError:
                solution = Solution(
                    label, question, None, "a result that this divides by is zero", waiting=True
                )
            except MISTAKES as error:
                cause = f"its formulae cannot be worked out from these results: {error}"
                raise lesson.document.error(cause, ["questions", group, index]) from None
            key.solutions.append(solution)
    return key


def answer_key(folder: str | Path = ".") -> AnswerKey:
    """The right answers for the results in a folder that `start` made."""
    return _solve(lesson_in(Path(folder)), Path(folder))


def check(folder: str | Path = ".") -> Checked:
    """Mark the answer sheet in a folder that `start` made."""
    lesson = lesson_in(Path(folder))
    answers = read_sheet(Path(folder, SHEET), lesson.plan.numbered()).answers
    key = _solve(lesson, Path(folder))
    return Checked(key, {one.label: mark(answers.get(one.label), one.expected) for one in key.solutions})


def contradictions(key: AnswerKey) -> list[str]:
    """Where the results do not bear out a question's `theory`."""
    return [
        f"question {one.label}: the theory says {theory}, and the results {one.expected or one.why}"
        for one in key.solutions
        if (theory := one.question.theory)
        and mark(Answer(0, theory), one.expected).verdict is not Verdict.RIGHT
    ]
