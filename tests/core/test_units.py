import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcplab.core.units import parse


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("10 Mbit/s", 10e6, "bit/s"),
        ("10mbit", 10e6, "bit/s"),
        ("10 Mbps", 10e6, "bit/s"),
        ("10 Mb/s", 10e6, "bit/s"),
        ("10 MB/s", 80e6, "bit/s"),
        ("1.5 Gbit / s", 1.5e9, "bit/s"),
        ("10\N{NO-BREAK SPACE}kbit/s", 1e4, "bit/s"),
        ("40 MS", 0.04, "s"),
        ("250 \N{MICRO SIGN}s", 250e-6, "s"),
        ("2 min", 120, "s"),
        ("1e-3 s", 0.001, "s"),
        ("64 kB", 64_000, "byte"),
        ("64 KiB", 65_536, "byte"),
        ("1_000 bytes", 1000, "byte"),
        (".5 BDP", 0.5, "bdp"),
        ("50 packets", 50, "packet"),
        ("2%", 2, "percent"),
        ("0", 0, "s"),
    ],
)
def test_quantities(text, value, unit):
    assert parse(text, unit) == (pytest.approx(value), unit)


def test_the_unit_chooses_among_targets():
    assert parse("2 bdp", "byte", "bdp", "packet") == (2, "bdp")


@pytest.mark.parametrize(
    ("text", "unit", "message"),
    [
        ("10", "bit/s", "needs a unit, like '10 Mbit/s'"),
        ("10 ms", "bit/s", "does not fit"),
        ("10 parsec", "s", "does not fit"),
        ("64 kb", "byte", "bits or bytes"),
        ("10 MBPS", "bit/s", "bits or bytes"),
        ("1,5 s", "s", "comma"),
        ("fast", "bit/s", "not a number"),
        ("1e999 s", "s", "not a number"),
        ("1e308 Gbit/s", "bit/s", "number"),
        ("5 nan", "s", "does not fit"),
    ],
)
def test_mistakes(text, unit, message):
    with pytest.raises(ValueError, match=message):
        parse(text, unit)


@given(st.text("01.e-_ kMbBits/%", max_size=10))
def test_any_text_gives_a_quantity_or_a_message(text):
    try:
        assert parse(text, "bit/s", "s").unit in ("bit/s", "s")
    except ValueError as error:
        assert "'" in str(error)
