"""What a teacher's own lesson and a student's slips meet."""

import json
import shutil
import zipfile

import pytest

from tcplab import lessons
from tcplab.lessons.catalogue import COURSE

PLAN = """\
title: Mine
minutes: 20
objectives: [see]
questions:
  predict:
    - ask: How fast?
      answer: policed.goodput
      unit: Mbit/s
      theory: 1.9 Mbit/s
      why: It got {{ policed.goodput | rate }}.
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """A teacher's lesson, which borrows a shipped one's scenario and recording."""
    monkeypatch.chdir(tmp_path)
    folder = shutil.copytree(COURSE / "policing", tmp_path / "course/mine")
    (folder / "lesson.yaml").write_text(PLAN)
    (folder / "handout.md").write_text("<script>alert(1)</script>\n\n{{ predict }}\n\n{{ record }}\n")
    return folder


def change(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_a_lesson_is_data(mine, tcplab, tmp_path):
    assert "Mine" in tcplab("lesson", "list", "course").out
    assert tcplab("lesson", "start", mine, "-o", "work").status == 0
    page = (tmp_path / "work/README.html").read_text()
    assert "How fast? (in Mbit/s)" in page
    assert "<script>alert" not in page
    (tmp_path / "work/answers.txt").write_text("1: 1900 kbit/s")
    assert json.loads(tcplab("lesson", "check", "work", "--format", "jsonl").out)["verdict"] == "waiting"
    tcplab("lesson", "replay", "work")
    assert "1. RIGHT" in tcplab("lesson", "check", "work").out


def test_the_key_follows_the_results_and_not_the_theory(mine, tcplab):
    change(mine / "lesson.yaml", "answer: policed", "answer: strict")
    lessons.replay(lessons.start(mine, "work"))
    assert lessons.answer_key("work").solutions[0].expected.value < 1
    refusal = tcplab("lesson", "record", mine, "work")
    assert refusal.status == 2
    assert "the theory says 1.9 Mbit/s" in refusal.err


def test_a_recording_gives_the_same_key_and_replay_keeps_earlier_results(mine, tmp_path):
    lessons.replay(lessons.start(mine, "first"))
    (mine / "recording.zip").unlink()
    lessons.record(mine, "first")
    (lessons.start(mine, "second") / "results").mkdir()
    (tmp_path / "second/results/notes").write_text("mine")
    assert (lessons.replay("second") / "notes").read_text() == "mine"
    assert lessons.answer_key("second") == lessons.answer_key("first")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("lesson.yaml", "unit: Mbit/s", "unit: furlongs", "lesson.yaml:8"),
        ("lesson.yaml", "answer: policed.goodput", "answer: 1 +", "not a formula"),
        ("lesson.yaml", "answer: policed.goodput", "answer: policed.godput", "godput"),
        ("lesson.yaml", "answer: policed.goodput", "answer: policed.__class__.__mro__", "lesson.yaml:6"),
        ("lesson.yaml", "answer: policed.goodput", "answer: 9 ** 999999999", "lesson.yaml:6"),
        ("lesson.yaml", "minutes", "minuts", "minutes"),
        ("handout.md", "{{ predict }}", "", "add {{ predict }}"),
        ("handout.md", "{{ record }}", "{{ recrod }}", "recrod"),
    ],
)
def test_an_authors_mistake_is_named(mine, tcplab, file, old, new, message):
    change(mine / file, old, new)
    outcome = tcplab("lesson", "start", mine, "-o", "work")
    if outcome.status == 0:
        lessons.replay("work")
        outcome = tcplab("lesson", "key", "work")
    assert outcome.status == 2
    assert message in outcome.err


def test_a_students_slips_lose_nothing(mine, tcplab, tmp_path):
    assert "did you mean 'bufferbloat'" in tcplab("lesson", "start", "buferbloat").err
    assert "no lesson was started here" in tcplab("lesson", "check").err
    assert tcplab("lesson", "start", "01").status == 0
    (tmp_path / "bdp/answers.txt").write_text("1: 60")
    assert tcplab("lesson", "start", "BDP").status == 2
    assert (tmp_path / "bdp/answers.txt").read_text() == "1: 60"


def test_a_bad_recording_is_refused_and_writes_nothing_outside(mine, tcplab, tmp_path):
    recording = lessons.start(mine, "work") / ".lesson/recording.zip"
    recording.write_bytes(recording.read_bytes()[:5000])
    assert "damaged" in tcplab("lesson", "replay", "work").err
    with zipfile.ZipFile(recording, "w") as archive:
        archive.writestr("../../../escaped", "")
    tcplab("lesson", "replay", "work")
    assert not (tmp_path / "escaped").exists()
