import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcplab.core import InputError
from tcplab.lessons.marking import CAUSE_CHOICES, Amount, Choice, Packet, Verdict, mark
from tcplab.lessons.sheets import Answer, blank_sheet, read_sheet

RATE = Amount(value=4.8, unit="Mbit/s", tolerance=0.05)
SIZE = Amount(value=25, unit="kB")
COUNT = Amount(value=1200, unit="packets", tolerance=0, margin=2)
RATIO = Amount(value=2)
SHARE = Amount(value=75, unit="%")
CAUSE = Choice(value="rw", choices=CAUSE_CHOICES)
SHARED = Choice(value="sb", choices=CAUSE_CHOICES)
PACKET = Packet(numbers=[1234, 1236])
NO_PACKET = Packet(numbers=[])

CASES = {
    Verdict.RIGHT: [
        (
            RATE,
            ["4.8", "4,8", "4.8 Mbit/s", "4.8mbps", "4800 kbit/s", "600 kB/s", "~4.7 Mbits/sec", "about 5"],
        ),
        (RATE, ["4.8 Mbit/s (from Statistics)", "4.8, as the link allows", "5 * 1448/1514 = 4.78 Mbit/s."]),
        (RATE, ["4.8 megabits per second", "4,800,000 bit/s", "4.8 because 5 is the link", "4.8e6 bps"]),
        (
            SIZE,
            ["25kb", "25 KB", "25000 bytes", "25 000 B", "24.4 KiB", "25 (= 5 Mbit/s x 40 ms)", "200 kbit"],
        ),
        (COUNT, ["1200", "1,200", "1.200", "1 202 packets", "1199 segments"]),
        (Amount(value=0, unit="packets"), ["0", "none", "Zero", "no retransmissions"]),
        (SHARE, ["75", "75%", "75 percent", "0.75"]),
        (RATIO, ["2", "2x", "2.1 times"]),
        (CAUSE, ["rw", "RW.", "Receiver Window", "the receiver's window", "rw (receiver window)", "rwnd"]),
        (CAUSE, ["rw because cwnd is larger", "rw\nand not sb", "**rw**"]),
        (SHARED, ["shared bottleneck", "SB - shared"]),
        (PACKET, ["1234", "#1236", "Frame 1234", "packet no. 1234", "1,234", "1234 (win=512)"]),
        (NO_PACKET, ["none", "None.", "0", "no retransmissions", "N/A"]),
    ],
    Verdict.WRONG: [
        (RATE, ["4.5", "5.1", "4.8 MB/s", "4.8 kbit/s", "-4.8"]),
        (COUNT, ["1203", "none"]),
        (SHARE, ["0.75%", "7.5"]),
        (CAUSE, ["cw", "send buffer"]),
        (SHARED, ["unshared bottleneck", "unshared"]),
        (PACKET, ["1235", "none"]),
        (NO_PACKET, ["17"]),
    ],
    Verdict.UNREADABLE: [
        (RATE, ["fast", "4.8 ms", "4.8 or 9", "4.8-9", "4,800", "4.8, 9.6", "nan", "1.2.3"]),
        (RATIO, ["2 ms"]),
        (CAUSE, ["rw or sb", "rw, sb", "rw (or cw)", "not rw", "window", "?"]),
        (PACKET, ["1234 or 99", "the first"]),
    ],
}


@pytest.mark.parametrize("verdict", CASES)
def test_answers_are_read_as_people_type_them(verdict):
    for expected, answers in CASES[verdict]:
        for typed in answers:
            assert mark(Answer(1, typed), expected).verdict is verdict, typed


@given(st.text(min_size=1).filter(str.strip), st.sampled_from([RATE, COUNT, RATIO, CAUSE, PACKET]))
def test_any_text_gets_a_verdict_and_an_unreadable_one_its_line(typed, expected):
    result = mark(Answer(7, typed.strip()), expected)
    assert (result.verdict is Verdict.UNREADABLE) == result.remark.startswith("line 7: ")


@given(st.floats(0.1, 100), st.sampled_from([("kbit/s", 1e3), ("bit/s", 1e6), ("kB/s", 125), ("Gbps", 1e-3)]))
def test_the_unit_does_not_change_the_verdict(megabits, other):
    unit, factor = other
    assert RATE.accepts(f"{megabits * factor!r} {unit}") == (4.56 <= megabits <= 5.04)


def answers_in(tmp_path, text, labels=("1", "2", "3")):
    path = tmp_path / "answers.txt"
    path.write_bytes(text.encode())
    return {label: answer.text for label, answer in read_sheet(path, labels).answers.items()}


@pytest.mark.parametrize(
    "text",
    [
        "1: ub\n2: 2.5 Mbit/s\n",
        "\ufeffMy answers\r\n\r\n 1 :ub\r\n2:\u00a02.5\u00a0Mbit/s\r\n3:\r\n",
        "1. ub\n2) 2.5 Mbit/s",
        "Q1: ub\nQuestion 2 = 2.5 Mbit/s",
        "1:\nub\n# 2. How fast?\n2:\n2.5 Mbit/s\n",
        '1\t"ub"\r2;2.5 Mbit/s\r',
        "1: ub\n2: 2.5 Mbit/s\n1: UB",
    ],
)
def test_sheets_are_read_however_they_were_saved(tmp_path, text):
    assert answers_in(tmp_path, text) == {"1": "ub", "2": "2.5 Mbit/s"}


def test_labels_with_letters_may_be_retyped(tmp_path):
    text = "1A ub\n1.b: 4\n1(c) 5\n1d,6\n"
    assert answers_in(tmp_path, text, ["1a", "1b", "1c", "1d"]) == {
        "1a": "ub",
        "1b": "4",
        "1c": "5",
        "1d": "6",
    }


def test_a_numbered_list_stays_in_its_explanation(tmp_path):
    found = answers_in(tmp_path, "1: ub\n2: 5\n3: Two reasons:\n1. the queue\n2. the window\n")
    assert found == {"1": "ub", "2": "5", "3": "Two reasons:\n1. the queue\n2. the window"}


def test_two_different_answers_earn_nothing(tmp_path):
    (tmp_path / "a").write_text("1: rw\n1: sb\n")
    result = mark(read_sheet(tmp_path / "a", ["1"]).answers["1"], CAUSE)
    assert (result.verdict, result.remark) == (
        Verdict.UNREADABLE,
        "answered twice, on lines 1 and 2; keep one",
    )


def test_a_blank_sheet_holds_no_answers(tmp_path):
    assert answers_in(tmp_path, blank_sheet(["Title"], {"1": "Long question\n2: " * 30, "2": "Why?"})) == {}


@pytest.mark.parametrize(
    ("content", "cause"),
    [("1: ub".encode("utf-16"), "UTF-8"), (b"{\\rtf1 1: ub}", "plain text"), (b"hello", "holds no answers")],
)
def test_what_is_no_sheet_is_named(tmp_path, content, cause):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.txt.*{cause}"):
        read_sheet(tmp_path / "a.txt", ["1"])
