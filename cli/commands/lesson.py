import os
import shlex
import shutil
import sysconfig
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core import InputError, words
from ..output import Format, FormatOption, note, print_rows, printable

if TYPE_CHECKING:
    from ...lessons.keys import Solution

EXAMPLES = """\b
Examples:
  tcplab lesson list                             the course
  tcplab lesson start bdp && cd bdp              then read README.html or README.md
  tcplab lesson replay                           results from a recording, where 'tcplab run' cannot work
  tcplab lesson check                            mark answers.txt against your own results
  tcplab lesson key bdp                          all answers, for the results in that folder
  tcplab lesson record mine trial                keep trial/results as the recording of the lesson in mine
  tcplab lesson mystery class.csv -o exam        each student's own captures, and the key
  tcplab lesson grade exam handed-in -o marks    marks/grades.csv and feedback
"""

command = typer.Typer(
    help="The course, and mystery captures to grade.", no_args_is_help=True, rich_markup_mode=None
)

Name = Annotated[
    str, typer.Argument(metavar="LESSON", help="A name or number from the list, or a lesson's folder.")
]
Started = Annotated[Path, typer.Argument(metavar="[DIR]", help="The folder that 'tcplab lesson start' made.")]


@command.command("list")
def list_(
    course: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A folder of your own lessons.")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show the lessons."""
    from ...lessons import list_lessons

    rows = [
        {"number": one.plan.order, "name": one.name, "minutes": one.plan.minutes, "title": one.plan.title}
        | ({"objectives": one.plan.objectives} if format is Format.JSONL else {})
        for one in list_lessons(course)
    ]
    print_rows(rows, format)


@command.command()
def start(
    name: Name,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="By default, the lesson's name.")
    ] = None,
) -> None:
    """Lay a lesson out in a new folder, with its hand-out and answer sheet."""
    from ... import lessons

    folder = lessons.start(name, output)
    if os.name == "posix" and not shutil.which("tcplab"):  # started as ./tcplab, which the folder lacks
        programs = shlex.quote(sysconfig.get_path("scripts"))
        note(f'for the hand-out\'s commands to work in this terminal, type: PATH="$PATH":{programs}')
    note(
        f"the hand-out is README.html, for a browser, or README.md; first type: cd {shlex.quote(str(folder))}"
    )


@command.command()
def replay(folder: Started = Path()) -> None:
    """Fill the lesson's results from its recording, on any operating system."""
    from ... import lessons

    if aside := lessons.replay(folder):
        note(f"your earlier results are now in {aside}")
    note(f"the recording is in {folder / 'results'}; go on with the hand-out")


def _show(heading: str, *paragraphs: str) -> None:
    print(textwrap.fill(printable(heading), 100, subsequent_indent="    "))
    for paragraph in filter(None, paragraphs):
        print(textwrap.fill(printable(paragraph), 100, initial_indent="    ", subsequent_indent="    "))


def _solution_row(one: "Solution") -> dict[str, object]:
    answer = one.expected and str(one.expected)
    return {"question": int(one.label), "ask": one.question.wording, "answer": answer, "why": one.why}


@command.command()
def check(folder: Started = Path(), format: FormatOption = Format.TABLE) -> None:
    """Mark answers.txt against your own results, and explain each answered question."""
    from ... import lessons
    from ...lessons.marking import Verdict

    checked, rows = lessons.check(folder), []
    for one in checked.key.solutions:
        given = checked.marks[one.label]
        row = _solution_row(one) | {"verdict": given.verdict.value, "given": given.typed}
        if given.verdict in (Verdict.BLANK, Verdict.UNREADABLE):
            row |= {"answer": None, "why": given.remark}
        elif one.waiting:
            row["verdict"] = "waiting"
        rows.append(row)
    if format is not Format.TABLE:
        print_rows(rows, format)
    for row in rows if format is Format.TABLE else ():
        typed = textwrap.shorten(str(row["given"]), 200)
        yours = f"You wrote: {typed}" + (f"    The results give: {row['answer']}" if row["answer"] else "")
        _show(
            f"{row['question']:>2}. {str(row['verdict']).upper()}  {row['ask']}",
            typed and yours,
            str(row["why"]),
        )
    for warning in checked.key.warnings:
        note(warning)
    marked = sum(one.question.answer is not None for one in checked.key.solutions)
    right = sum(row["verdict"] == Verdict.RIGHT for row in rows)
    note(f"{right} of {marked} right; an answer in words is yours to compare with the explanation")


@command.command()
def key(folder: Started = Path(), format: FormatOption = Format.TABLE) -> None:
    """Show all answers for the results in a lesson's folder."""
    from ... import lessons

    found = lessons.answer_key(folder)
    if format is not Format.TABLE:
        print_rows(map(_solution_row, found.solutions), format)
    for one in found.solutions if format is Format.TABLE else ():
        _show(f"{one.label:>2}. {one.question.wording}", str(one.expected or ""), one.why)
    for warning in found.warnings:
        note(warning)


@command.command()
def record(name: Name, folder: Started = Path()) -> None:
    """For a lesson's author: keep the results in DIR as the lesson's recording."""
    from ... import lessons

    file = lessons.record(name, folder)
    note(f"wrote {file}, {words.size(file.stat().st_size)}")


def _report(problems: list[InputError]) -> None:
    for problem in problems:
        note(str(problem))
    if problems:
        raise typer.Exit(InputError.exit_status)


@command.command()
def mystery(
    roster: Annotated[
        Path, typer.Argument(metavar="ROSTER", help="A CSV file with names or ids, or one name a line.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Gets students/ and key/.")],
    seed: Annotated[
        str | None,
        typer.Option(
            metavar="SECRET",
            envvar="TCPLAB_SEED",
            help="Decides all draws; by default random, and kept in the key.",
        ),
    ] = None,
    captures: Annotated[int, typer.Option(metavar="N", help="For each student.")] = 5,
    causes: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="Only these, like ub,sb,rw,cw.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="The most labs at once.")] = None,
) -> None:
    """Make each student's own captures with verified causes, and a separate key."""
    from ... import lessons
    from ..progress import counting

    with counting("captures") as progress:
        made = lessons.make_mystery(
            roster, output, seed=seed, captures=captures, causes=causes or (), jobs=jobs, progress=progress
        )
    kept = f", and {made.kept} kept theirs" if made.kept else ""
    note(f"{words.count(len(made.added), 'student')} got captures{kept}")
    note(f"give each student their own folder from {made.students}, and keep {made.key} to yourself")
    for warning in made.warnings:
        note(warning)
    _report(made.problems)


@command.command()
def grade(
    mystery: Annotated[
        Path, typer.Argument(metavar="MYSTERY", help="The folder that 'tcplab lesson mystery' wrote.")
    ],
    answers: Annotated[
        Path, typer.Argument(metavar="ANSWERS", help="A folder with the sheets, under any names.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Gets grades.csv and feedback/.")
    ],
    format: FormatOption = Format.TABLE,
) -> None:
    """Grade a folder of answers to mystery captures."""
    from ... import lessons

    grading = lessons.grade(mystery, answers, output)
    rows = (
        {
            "student": one.set.student.name,
            "id": one.set.student.id,
            "points": one.earned(),
            "out_of": one.possible,
        }
        | {"notes": "; ".join(one.notes)}
        for one in grading.grades
    )
    print_rows(rows, format)
    note(f"the marks are in {output / 'grades.csv'}, and each student's feedback in {output / 'feedback'}")
    _report(grading.problems)
