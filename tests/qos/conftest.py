from types import SimpleNamespace

import numpy as np
import pytest

from tcplab.workflows.bench._traffic import Transfer, frames, seen_at, write


@pytest.fixture(scope="session")
def transfer(tmp_path_factory):
    """Simulates a transfer. Gives its captures at both ends, and `data`: the true fate of each segment."""

    def make(clock_error=0.0, isn=1000, far_connection=0, **settings):
        folder, events = tmp_path_factory.mktemp("transfer"), Transfer(**settings).simulate()
        for end, offset, connection in (("sender", 0, 0), ("receiver", clock_error, far_connection)):
            seen, times = seen_at(events, end)
            with (folder / f"{end}.pcap").open("wb") as file:
                write(file, [(frames(seen, connection, isn), times + offset)])
        data = events[events["length"] > 0]
        ends = {end: folder / f"{end}.pcap" for end in ("sender", "receiver")}
        return SimpleNamespace(**ends, data=data, lost=np.isnan(data["receiver"]))

    return make


@pytest.fixture(scope="session")
def noisy(transfer):
    return transfer(segments=3000, loss=0.03, queue=1000, seed=1)


@pytest.fixture(scope="session")
def congested(transfer):
    return transfer(segments=6000, rate=5e6, queue=15)
