import pytest

from tcplab.workflows.bench._traffic import one_long
from tcplab.workflows.bench.phases import THREE_LIMITS
from tcplab.workflows.bench.scores import make


@pytest.fixture(scope="session")
def three_limits(tmp_path_factory):
    """A simulated transfer: `ub` until 7 s, `rw` until 14 s, then `cw`."""
    path = tmp_path_factory.mktemp("phases") / "three.pcap"
    make(path, one_long(THREE_LIMITS, 1))
    return path


@pytest.fixture(scope="session")
def repeated(tmp_path_factory):
    """That transfer 12 times over, in one connection."""
    path = tmp_path_factory.mktemp("phases") / "repeated.pcap"
    make(path, one_long(THREE_LIMITS, 12 * len(THREE_LIMITS.simulate())))
    return path
