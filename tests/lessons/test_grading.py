import csv

import pytest

from tcplab.lessons.marking import CAUSE_CHOICES, Amount, Choice
from tcplab.lessons.mystery.key import Key, Question, StudentSet, write_key
from tcplab.lessons.mystery.roster import Student

NAMES = ["Student One", "Student Two", "=HYPERLINK(1)", "Student Four"]


def code(number):
    return f"0000-0000-000{number}"


@pytest.fixture
def graded(tmp_path, tcplab):
    questions = [
        Question(
            label="1a", ask="Cause?", points=3, expected=Choice(value="rw", choices=CAUSE_CHOICES), hint=""
        ),
        Question(label="1b", ask="Rate?", points=1, expected=Amount(value=2, unit="Mbit/s"), hint="Divide."),
    ]
    students = [Student(name=name, id=f"s{number}") for number, name in enumerate(NAMES, 1)]
    sets = [
        StudentSet(student=one, folder=one.folder, code=code(number), questions=questions, setups=["A path."])
        for number, one in enumerate(students, 1)
    ]
    write_key(Key(seed="secret", sets=sets), tmp_path / "mystery")

    def grade(files):
        for name, content in files.items():
            path = tmp_path / "answers" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        outcome = tcplab(
            "lesson", "grade", tmp_path / "mystery", tmp_path / "answers", "-o", tmp_path / "out"
        )
        with (tmp_path / "out/grades.csv").open(encoding="utf-8-sig") as stream:
            return outcome, {row["id"]: row for row in csv.DictReader(stream)}

    return grade


def test_marks_and_feedback(graded, tmp_path):
    outcome, rows = graded(
        {
            "anything.txt": f"# Set: {code(1)}\n1a: Receiver window\n1b: 2000 kbit/s\n",
            "Two, Student_4711_file/answers.txt": "1a: rw\n1b: 3\n",
            "S3.TXT": "1a: =cmd|' /C calc'!A0\n",
            "s4/answers.txt": "1a:\n1b:\n",
            "s4/capture-1.pcap": b"\xd4\xc3",
            ".DS_Store": b"\0",
        }
    )
    assert outcome.status == 0
    assert [row["points"] for row in rows.values()] == ["4", "3", "0", ""]
    assert (rows["s2"]["percent"], rows["s4"]["notes"]) == ("75", "the sheet is blank")
    assert rows["s3"]["student"] == "'=HYPERLINK(1)"
    assert not any(cell.startswith(tuple("=+-@")) for row in rows.values() for cell in row.values())
    feedback = (tmp_path / "out/feedback/student-two-s2.txt").read_text()
    assert "3 of 4 points" in feedback
    assert "The answer: 2 Mbit/s (within 0.2). Divide." in feedback
    assert not (tmp_path / "out/feedback/student-four-s4.txt").exists()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"s2.txt": "1a: rw".encode("utf-16")}, "s2.txt:1: not UTF-8"),
        ({"s2.docx": b"PK"}, "s2.docx: only plain text"),
        ({"s2.txt": "1a: rw" + " " * 200_000}, "s2.txt: larger than"),
        ({"who.txt": "1a: rw"}, "who.txt: whose is this?"),
        ({"s2.txt": f"# Set: {code(9)}\n1a: rw"}, "is not in this key"),
        (
            {"s2.txt": f"# Set: {code(1)}\n1a: sb"},
            "named for Student Two, but it is the sheet of Student One",
        ),
        ({"s2.txt": "1a: rw", "s2 (1).txt": "1a: sb"}, "Student Two also handed in"),
    ],
)
def test_a_bad_file_is_named_and_the_rest_are_graded(graded, files, cause):
    outcome, rows = graded({"s1.txt": "1a: rw\n1b: 2"} | files)
    assert outcome.status == 2
    assert cause in outcome.err
    assert (rows["s1"]["points"], rows["s2"]["points"]) == ("4", "")
