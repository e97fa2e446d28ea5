import shutil

import pytest
from factory.support import Family, tiny

from tcplab.scenarios import run


@pytest.fixture
def family():
    yield (made := Family())
    made.end()


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    run(tiny(folder), folder / "out")
    return folder / "out"


@pytest.fixture
def dataset(recorded, tmp_path):
    """Two runs of `tiny`, which the test may change."""
    return shutil.copytree(recorded, tmp_path / "déjà vu")
