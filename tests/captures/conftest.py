from itertools import count

import pytest
from captures import craft

from tcplab.collectors import read_capture


@pytest.fixture
def save(tmp_path):
    """Write bytes, or packets as a pcap, to a new file."""
    numbers = count()

    def write(content, name=None):
        path = tmp_path / (name or f"{next(numbers)}.pcap")
        path.write_bytes(content if isinstance(content, bytes) else craft.pcap(content))
        return path

    return write


@pytest.fixture
def flow_of(save):
    """The largest flow among these packets."""
    return lambda content: max(read_capture(save(content), keep_packets=True), key=lambda f: f.payload_bytes)


@pytest.fixture(scope="session")
def usual(tmp_path_factory):
    """The results for the usual transfer in a plain pcap."""
    path = tmp_path_factory.mktemp("captures") / "usual.pcap"
    path.write_bytes(craft.pcap(craft.transfer()))
    return craft.results(path)
