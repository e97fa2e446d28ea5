import pytest

from tcplab.core import InputError
from tcplab.scenarios import load_sweeps
from tcplab.scenarios.timeline import uses_kernel_links


def states(shaping="auto", **link):
    topology = {"shaping": shaping, "bottleneck": {"rate": "10 Mbit/s", "rtt": "10 ms"} | link}
    (sweep,) = load_sweeps({"topology": topology, "flows": [{"name": "download", "duration": "1 s"}]})
    return sweep.plan(0).states


def test_the_kernel_takes_over_on_request_and_where_a_plain_link_is_too_fast():
    assert not uses_kernel_links(states())
    assert uses_kernel_links(states("kernel", loss="1 %"))
    assert uses_kernel_links(states(rate="5 Gbit/s"))
    assert not uses_kernel_links(states("emulator", rate="5 Gbit/s"))
    assert not uses_kernel_links(states(rate="5 Gbit/s", jitter="1 ms"))


@pytest.mark.parametrize(
    ("link", "named"),
    [
        ({"policer": {"rate": "1 Mbit/s"}}, "'policer'"),
        ({"discipline": "codel"}, "'discipline'"),
        ({"reverse": {"batch": "2 ms"}}, "'batch'"),
        ({"reverse": {"rate": "1 Mbit/s"}}, "a way back"),
    ],
)
def test_what_the_kernel_cannot_express_is_refused(link, named):
    with pytest.raises(InputError, match=f"kernel links cannot express {named}"):
        states("kernel", **link)
