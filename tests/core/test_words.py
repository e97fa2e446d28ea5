import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcplab.core import words
from tcplab.core.units import parse


@pytest.mark.parametrize(
    ("write", "value", "text"),
    [
        (words.rate, 9_564_000, "9.56 Mbit/s"),
        (words.rate, 999_999, "1 Mbit/s"),
        (words.rate, 0, "0 bit/s"),
        (words.size, 65_535, "65.5 kB"),
        (words.size, -2000, "-2 kB"),
        (words.duration, 0.0401, "40.1 ms"),
        (words.duration, 90, "90 s"),
        (words.duration, 150, "2.5 min"),
        (words.duration, 200, "3.33 min"),
        (words.duration, 7200, "2 h"),
    ],
)
def test_three_digits_and_a_fitting_unit(write, value, text):
    assert write(value) == text


def test_counts():
    assert [words.count(number, "run") for number in (0, 1, 1200)] == ["0 runs", "1 run", "1,200 runs"]


@given(st.floats(1e-3, 1e11))
def test_what_is_written_can_be_typed_back(value):
    for write, unit in ((words.rate, "bit/s"), (words.size, "byte"), (words.duration, "s")):
        assert parse(write(value), unit).value == pytest.approx(value, rel=0.011)
