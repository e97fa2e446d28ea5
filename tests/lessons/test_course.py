"""Every shipped lesson, done by the commands of its hand-out."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tcplab import lessons, scenarios
from tcplab.lessons.keys import contradictions
from tcplab.lessons.marking import Amount
from tcplab.scenarios.estimates import total_wall_seconds

COURSE = lessons.list_lessons()
every_lesson = pytest.mark.parametrize("name", [lesson.name for lesson in COURSE])


def follow(tcplab, instead):
    """Type the hand-out's commands; `instead` replaces some, by their first word."""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", Path("README.md").read_text(), re.DOTALL):
        if language == "yaml":
            tree = Path("my-tree.yaml")
            before = tree.read_text().splitlines(keepends=True)[:-1]
            tree.write_text("".join(before) + block.replace("SCORE > NUMBER", "rtt > 1.1"))
            continue
        program, *words = shlex.split(block)
        assert program == "tcplab"
        if words := instead.get(words[0], words):
            outcome = tcplab(*words)
            assert outcome.status == 0, outcome.err


def verdicts(tcplab, answers):
    Path("answers.txt").write_text("".join(f"{label}: {text}\n" for label, text in answers.items()))
    outcome = tcplab("lesson", "check", "--format", "jsonl")
    return {json.loads(line)["verdict"] for line in outcome.out.splitlines()} - {"blank"}


def wrong(expected):
    if isinstance(expected, Amount):
        return expected.value + 2 * expected.allowance + 0.01
    return next(choice for choice in expected.choices if choice != expected.value)


def settled_key():
    key = lessons.answer_key()
    assert not [one.why for one in key.solutions if one.waiting]
    assert not key.warnings
    assert not contradictions(key)
    return [one for one in key.solutions if one.expected]


@every_lesson
def test_a_lesson_can_be_done_from_its_recording(name, tcplab, tmp_path, monkeypatch):
    monkeypatch.chdir(lessons.start(name, tmp_path / name))
    follow(tcplab, {"run": ["lesson", "replay"]})
    closed = settled_key()
    reasoned = {one.label: one.question.theory or one.expected.value for one in closed}
    assert verdicts(tcplab, reasoned) == {"right"}
    assert verdicts(tcplab, {one.label: wrong(one.expected) for one in closed}) == {"wrong"}


@pytest.mark.emulation
@every_lesson
def test_a_fresh_run_bears_out_the_theory(name, recorded, tcplab, tmp_path, monkeypatch):
    monkeypatch.chdir(lessons.start(name, tmp_path / name))
    # The hand-out's own `tcplab run` finds its share of the campaign done, and only writes the tables.
    for run in recorded.glob(f"course/runs/{name}-*"):
        shutil.copytree(run, Path("results/runs", run.name))
    shutil.copy(recorded / "course/dataset.json", "results")
    follow(tcplab, {"plot": [], "lesson": []})
    assert len(settled_key()) >= 5


def test_the_course_keeps_its_promises(tcplab):
    rows = [json.loads(line) for line in tcplab("lesson", "list", "--format", "jsonl").out.splitlines()]
    assert len(rows) >= 10
    assert [row["number"] for row in rows] == list(range(1, len(rows) + 1))
    assert all(20 <= row["minutes"] <= 45 and row["objectives"] for row in rows)
    for lesson in COURSE:
        assert {"predict", "explain"} <= set(lesson.plan.questions)
        assert total_wall_seconds(scenarios.estimate(lesson.folder / "scenario.yaml")) < 45


def test_a_recording_needs_nothing_that_only_linux_has(tmp_path):
    script = """
import sys
sys.modules.update(dict.fromkeys(["mininet", "pyroute2", "pty", "termios"]))
from tcplab import lessons
from tcplab.analysis import plot
folder = lessons.start("policing")
lessons.replay(folder)
plot(folder / "results", "policing.png")
print(lessons.answer_key(folder).solutions[5].expected.value)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "policer\n", done.stderr
