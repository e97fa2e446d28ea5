import pytest
from packets.simulated import write_campaign


@pytest.fixture(scope="session")
def campaign(tmp_path_factory):
    return write_campaign(tmp_path_factory.mktemp("campaign"), 40)
