"""From a roster and a secret seed to each student's folder, and the key."""

import hmac
import os
import random
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from ... import labeling, scenarios
from ...core import Cause, InputError, TcplabError
from ...core.errors import suggest
from ...labeling.fidelity import fault
from ...labeling.folder import hand_to_caller
from ..readme import from_template, write_readme
from ..sheets import SHEET, blank_sheet
from .disguise import EPOCH, RECEIVER, SENDER, disguise
from .evidence import ASKED, questions_about
from .key import KEY_FOLDER, Key, StudentSet, key_file, read_key, write_key
from .puzzles import LIMITS, Puzzle, deal_causes, draw_puzzle
from .roster import Student, read_roster

STUDENTS_FOLDER = "students"
MAX_CAPTURES = 20
LEAST_PURITY = 0.9
_ATTEMPTS = 8
_SAFE_SEED_LENGTH = 16


@dataclass(frozen=True)
class Mystery:
    students: Path
    """Holds a folder to hand to each student."""
    key: Path
    added: list[StudentSet]
    kept: int
    """The students who had their captures already."""
    problems: list[InputError]
    """One for each row of the roster that was left out."""
    warnings: list[str]


@dataclass(frozen=True)
class _Wanted:
    student: Student
    number: int
    cause: Cause


def _chance(seed: str, *purpose: object) -> random.Random:
    """Whatever a student sees of one stream tells nothing about another, or about the seed."""
    return random.Random(hmac.digest(seed.encode(), repr(purpose).encode(), "sha256"))


def _causes(names: Iterable[str]) -> list[Cause]:
    known = {cause.value: cause for cause in LIMITS}
    typed = {part for name in names for part in name.lower().replace(",", " ").split()}
    if unknown := sorted(typed - set(known)):
        raise InputError(f"no capture can be made for the cause '{unknown[0]}'; {suggest(unknown[0], known)}")
    if len(typed) == 1:
        raise InputError("name at least two causes, or there is no mystery")
    return [cause for name, cause in known.items() if name in typed or not typed]


def _verified(run: labeling.Run, puzzle: Puzzle) -> bytes | None:
    """The capture to hand out, if the counters show the intended cause throughout it."""
    flow = next((flow for flow in run.flows if flow.number == 0), None)
    if flow is None or fault(run.record):
        return None
    capture = disguise(run.captures["sender"], flow.sender, flow.receiver, puzzle.packets)
    truth = labeling.label(flow.truth, capture.start, capture.end)
    holds = capture.packets == puzzle.packets and truth.cause == puzzle.cause and truth.purity >= LEAST_PURITY
    return capture.content if holds else None


def _record(
    wanted: list[_Wanted], seed: str, scratch: Path, jobs: int | None, progress: Callable[[int, int], None]
) -> dict[_Wanted, tuple[Puzzle, Path]]:
    """Record each capture, drawing its network anew until the cause holds."""
    made: dict[_Wanted, tuple[Puzzle, Path]] = {}
    for attempt in range(_ATTEMPTS):
        missing = {f"m{index}": one for index, one in enumerate(wanted) if one not in made}
        if not missing:
            break
        puzzles, files = {}, []
        for name, one in missing.items():
            chance = _chance(seed, one.student.identity, one.number, attempt)
            puzzles[name] = draw_puzzle(one.cause, chance)
            files.append(puzzles[name].scenario(name, chance.getrandbits(48)))
        dataset = scratch / "dataset"
        scenarios.run(files, dataset, jobs, progress=lambda done, _: progress(len(made) + done, len(wanted)))
        for run in labeling.open_runs(dataset):
            name = run.record["scenario"]["name"]
            if content := _verified(run, puzzles[name]):
                (scratch / name).write_bytes(content)
                made[missing[name]] = puzzles[name], scratch / name
        shutil.rmtree(dataset)
    if lacking := len(wanted) - len(made):
        raise TcplabError(
            f"{lacking} captures did not show their cause in {_ATTEMPTS} tries; see 'tcplab doctor'"
        )
    return made


def _lay_out(student: Student, captures: list[tuple[Puzzle, Path]], folder: Path) -> StudentSet:
    folder.mkdir(parents=True)
    questions = []
    for number, (puzzle, capture) in enumerate(captures, 1):
        # A copy is a new file, so its birth time and inode follow the numbering and not the recording.
        shutil.copyfile(capture, folder / f"capture-{number}.pcap")
        questions += questions_about(capture, number, puzzle.cause)
    code = "-".join(secrets.token_hex(2) for _ in range(3))
    asked = {question.label: f"capture-{question.label[:-1]}.pcap: {question.ask}" for question in questions}
    heading = [f"Answers of {student.name}", f"Set: {code}", f"The causes: {', '.join(LIMITS)}"]
    (folder / SHEET).write_text(blank_sheet(heading, asked), encoding="utf-8")
    values = {"name": student.name, "sender": SENDER, "receiver": RECEIVER, "questions": ASKED}
    write_readme(folder, from_template("mystery.md", values))
    for file in folder.iterdir():
        os.utime(file, (EPOCH, EPOCH))
    setups = [puzzle.setup for puzzle, _ in captures]
    return StudentSet(student=student, folder=folder.name, code=code, questions=questions, setups=setups)


def _open_key(output: Path, seed: str | None) -> Key:
    if seed is not None and not seed.strip():
        raise InputError("the seed is empty; leave it out to get a random one")
    if not key_file(output).is_file():
        if any((output / name).exists() for name in (STUDENTS_FOLDER, KEY_FOLDER)):
            raise InputError(
                "holds students' folders or a key folder, but no key; use another folder", output
            )
        return Key(seed=seed or secrets.token_hex(16))
    key = read_key(output)
    if seed not in (None, key.seed):
        raise InputError("was made with another seed; give that one or none, or use another folder", output)
    return key


def make_mystery(
    roster: str | Path,
    output: str | Path,
    *,
    seed: str | None = None,
    captures: int = 5,
    causes: Iterable[str] = (),
    jobs: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Mystery:
    """Make `output/students/` and `output/key/`. Students who have their captures there keep them."""
    if not 1 <= captures <= MAX_CAPTURES:
        raise InputError(f"a student gets from 1 to {MAX_CAPTURES} captures")
    output, allowed = Path(output), _causes([causes] if isinstance(causes, str) else causes)
    if output.is_file():
        raise InputError("this is a file; the output needs a folder", output)
    students, problems = read_roster(Path(roster))
    key = _open_key(output, seed)
    served = {one.student.identity for one in key.sets}
    new = [student for student in students if student.identity not in served]
    wanted = [
        _Wanted(student, number, cause)
        for student in new
        for number, cause in enumerate(deal_causes(allowed, captures, _chance(key.seed, student.identity)), 1)
    ]
    taken = {one.folder for one in key.sets} | {path.name for path in output.glob(f"{STUDENTS_FOLDER}/*")}
    added = []
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=output) as draft:
        made = _record(wanted, key.seed, Path(draft), jobs, progress)
        for student, own in groupby(wanted, lambda one: one.student):
            name = student.folder
            while name in taken:
                name += "-2"
            taken.add(name)
            added.append(_lay_out(student, [made[one] for one in own], Path(draft, STUDENTS_FOLDER, name)))
        write_key(Key(seed=key.seed, sets=key.sets + added), output)
        (output / STUDENTS_FOLDER).mkdir(exist_ok=True)
        for one in added:
            Path(draft, STUDENTS_FOLDER, one.folder).rename(output / STUDENTS_FOLDER / one.folder)
    hand_to_caller(
        output, *(path for name in (STUDENTS_FOLDER, KEY_FOLDER) for path in (output / name).rglob("*"))
    )
    hand_to_caller(output / STUDENTS_FOLDER, output / KEY_FOLDER)
    guessable = f"whoever guesses the seed knows the causes; use {_SAFE_SEED_LENGTH} characters, or none"
    warnings = [guessable] * (len(key.seed) < _SAFE_SEED_LENGTH)
    return Mystery(
        output / STUDENTS_FOLDER, output / KEY_FOLDER, added, len(students) - len(new), problems, warnings
    )
