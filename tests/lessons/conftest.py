from concurrent.futures import ThreadPoolExecutor

import pytest

from tcplab import lessons, scenarios
from tcplab.core import TcplabError
from tcplab.topologies import sandbox


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """Every lesson's runs in `course/`, and a class's captures in `exam/`. At once, since both mostly wait."""
    try:
        sandbox.prefix()
    except TcplabError as refusal:
        pytest.skip(str(refusal))
    folder = tmp_path_factory.mktemp("classroom")
    (folder / "class.csv").write_text("name,id\nStudent One,s1\nStudent Two,s2\n")
    sweeps = scenarios.load_sweeps(lesson.folder / "scenario.yaml" for lesson in lessons.list_lessons())
    sweeps.sort(key=lambda sweep: -sweep.plan(0).scenario.seconds)
    with ThreadPoolExecutor() as pool:
        options = {"seed": "the teacher's secret", "captures": 7}
        exam = pool.submit(lessons.make_mystery, folder / "class.csv", folder / "exam", **options)
        scenarios.run(sweeps, folder / "course")
        exam.result()
    return folder
