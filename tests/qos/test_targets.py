import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcplab.core.targets import parse_target


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        (
            ("loss", 0.01, None),
            ["loss under 1%", "Loss<1 %", " packet-loss  is below 1 percent.", "LOSS ≤ 1% of packets",
             "loss\N{NO-BREAK SPACE}no more than 1\N{NO-BREAK SPACE}%"],
        ),
        (
            ("rtt", 0.05, 0.1),
            ["RTT over 100 ms for under 5% of packets", "rtt>0.1s for <5%",
             "round-trip time under 100ms for 95% of all packets", "RTT <= 100 ms for at least 95 %"],
        ),
        (("delay", 0.001, 0.03), ["latency above 30 ms in less than 0.1% of the packets"]),
        (
            ("throughput", 0.1, 5e6),
            ["throughput under 5 Mbit/s for under 10% of the time", "goodput at least 5 Mbps for 90%"],
        ),
    ],
)  # fmt: skip
def test_spellings_of_one_target_agree(expected, spellings):
    for text in spellings:
        target = parse_target(text)
        assert (target.metric, target.share, target.limit) == pytest.approx(expected), text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is not a target"),
        ("los under 1%", "did you mean 'loss'"),
        ("loss over 1%", "one upper limit"),
        ("loss under 1", "needs a unit"),
        ("loss under 0,5%", "comma"),
        ("loss under 0%", "no measurement can prove"),
        ("RTT under 100 ms", "how often"),
        ("RTT under 100 ms for 100% of packets", "no measurement can prove"),
        ("RTT under 100 ms for under 5% of packets", "bad service"),
        ("RTT over 100 ms for under 5% of the time", "of the packets"),
        ("RTT over 100 kB for under 5%", "does not fit"),
        ("jitter over -1 ms for under 5%", "above zero"),
        ("loss under " * 50, "at most 200 characters"),
    ],
)
def test_a_wrong_target_is_told_why(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_target(text)


WORDS = ["loss", "rtt", "under", "over", "<", "for", "of", "1", "5%", "ms", "1e999", "packets", ".", "-"]


@given(st.lists(st.sampled_from(WORDS)))
def test_any_words_give_a_target_or_a_value_error(words):
    with contextlib.suppress(ValueError):
        assert 0 < parse_target(" ".join(words)).share < 1
