"""The teacher's key: who got which captures, and the right answers."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from ...core import InputError
from ...core.files import read_json, stamp, write_json
from ...core.tables import write_csv
from ..marking import Expected
from .roster import Student

KEY_FOLDER = "key"
_KIND, _VERSION = "mystery key", 1


class Question(BaseModel):
    label: str
    ask: str
    points: int
    expected: Expected
    hint: str
    """How to find the answer, for the feedback on a wrong one."""


class StudentSet(BaseModel):
    student: Student
    folder: str
    code: str
    """Printed on the answer sheet, so that it finds its owner under any file name."""
    questions: list[Question]
    setups: list[str]
    """What each capture's network and hosts were, in words."""


class Key(BaseModel):
    seed: str
    sets: list[StudentSet] = []


def key_file(place: Path) -> Path:
    """`place` is the mystery's folder, the key's folder within it, or the key itself."""
    candidates = (place, place / "key.json")
    return next((path for path in candidates if path.is_file()), place / KEY_FOLDER / "key.json")


def read_key(place: Path) -> Key:
    path = key_file(place)
    if not path.exists():
        raise InputError("holds no key; name the folder that `tcplab lesson mystery` wrote", place)
    try:
        return Key.model_validate(read_json(path, _KIND, _VERSION))
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"this {_KIND} is damaged at {where}", path) from None


def write_key(key: Key, output: Path) -> None:
    folder = output / KEY_FOLDER
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_json(folder / "key.json", stamp(_KIND, _VERSION) | key.model_dump())
    rows = (
        (one.student.name, one.student.id, question.label, question.ask, str(question.expected), setup)
        for one in key.sets
        for question in one.questions
        for setup in [one.setups[int(question.label[:-1]) - 1] if question.label.endswith("a") else ""]
    )
    write_csv(folder / "key.csv", ("student", "id", "question", "ask", "answer", "setup"), rows)
