import csv
import random
import shutil
import statistics
import subprocess
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcplab import lessons, scenarios
from tcplab.lessons.mystery.disguise import EPOCH, RECEIVER, SENDER
from tcplab.lessons.mystery.key import read_key
from tcplab.lessons.mystery.puzzles import LIMITS, deal_causes, draw_puzzle

FIELDS = (
    *("frame.number", "frame.time_epoch", "eth.src", "ip.src", "tcp.srcport", "ip.checksum.status"),
    *("tcp.flags.syn", "tcp.ack", "tcp.window_size", "tcp.analysis.ack_rtt", "tcp.options.timestamp.tsval"),
    *("tcp.analysis.retransmission", "tcp.analysis.out_of_order"),
)


@given(st.integers(), st.sampled_from(list(LIMITS)))
def test_every_puzzle_is_a_scenario_whose_speed_and_length_ignore_the_cause(seed, cause):
    puzzle, other = (
        draw_puzzle(cause, random.Random(seed)),
        draw_puzzle(next(iter(LIMITS)), random.Random(seed)),
    )
    assert (puzzle.goodput, puzzle.rtt, puzzle.packets) == (other.goodput, other.rtt, other.packets)
    assert scenarios.estimate(puzzle.scenario("puzzle", 1))[0].runs == 1


def test_no_place_in_a_set_favours_a_cause():
    sets = [deal_causes(list(LIMITS), 5, random.Random(seed)) for seed in range(1400)]
    for place in zip(*sets, strict=True):
        assert statistics.pstdev(Counter(place).values()) < 30
    assert {len(set(causes)) for causes in sets} == {3, 4, 5}


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--causes", "ub,wr"], "'wr'"), (["--causes", "ub"], "two causes"), (["--captures", 0], "from 1 to")],
)
def test_bad_options_are_refused_before_anything_is_made(tcplab, tmp_path, options, message):
    (tmp_path / "class.txt").write_text("Student One")
    outcome = tcplab("lesson", "mystery", tmp_path / "class.txt", "-o", tmp_path / "exam", *options)
    assert (outcome.status, (tmp_path / "exam").exists()) == (2, False)
    assert message in outcome.err


@pytest.fixture(scope="module")
def dissected(recorded):
    """Wireshark's view of each capture, by student and number."""
    if not shutil.which("tshark"):
        pytest.skip("tshark is not installed")
    options = ["-o", "ip.check_checksum:TRUE", "-T", "fields", *(f"-e{name}" for name in FIELDS)]
    found = {}
    for file in sorted(recorded.glob("exam/students/*/*.pcap")):
        lines = subprocess.check_output(["tshark", "-nr", file, *options], text=True).splitlines()
        found[file.parent.name, int(file.stem[-1])] = list(csv.DictReader(lines, FIELDS, delimiter="\t"))
    assert len(found) == 14
    return found


def by_the_hints(packets):
    acks = [one for one in packets if one["ip.src"] == RECEIVER]
    widest = max(
        (one for one in acks if one["tcp.flags.syn"] in ("0", "False")),
        key=lambda one: int(one["tcp.window_size"]),
    )
    again = [one for one in packets if one["tcp.analysis.retransmission"] or one["tcp.analysis.out_of_order"]]
    return {
        "b": f"{int(acks[-1]['tcp.ack']) * 8 / (float(packets[-1]['frame.time_epoch']) - EPOCH)} bit/s",
        "c": f"{min(float(one['tcp.analysis.ack_rtt'] or 9) for one in acks)} s",
        "d": f"{widest['tcp.window_size']} bytes",
        "e": widest["frame.number"],
        "f": len(again),
        "g": again[0]["frame.number"] if again else "none",
    }


@pytest.mark.emulation
def test_following_the_hints_in_wireshark_earns_every_point_for_evidence(recorded, dissected, tmp_path):
    (tmp_path / "in").mkdir()
    for (student, number), packets in dissected.items():
        with (tmp_path / f"in/{student}.txt").open("a") as sheet:
            sheet.writelines(f"{number}{letter}: {text}\n" for letter, text in by_the_hints(packets).items())
    for grade in lessons.grade(recorded / "exam", tmp_path / "in", tmp_path / "out").grades:
        missed = {
            label: mark for label, mark in grade.marks.items() if mark.verdict not in ("right", "blank")
        }
        assert not missed
        assert (grade.earned(), grade.possible) == (7 * 6, 7 * 10)


@pytest.mark.emulation
def test_only_behaviour_tells_the_captures_apart(recorded, dissected):
    def outside(packets):
        ends = {
            (one["eth.src"], one["ip.src"], one["tcp.srcport"], one["ip.checksum.status"]) for one in packets
        }
        clocks = [one["tcp.options.timestamp.tsval"] for one in packets[:2]]
        return frozenset(ends), packets[0]["frame.time_epoch"], *clocks

    ((ends, *_),) = set(map(outside, dissected.values()))
    assert {(address, checksum) for _, address, _, checksum in ends} == {(SENDER, "1"), (RECEIVER, "1")}
    files = list(recorded.glob("exam/students/*/*"))
    assert {file.stat().st_mtime for file in files} == {EPOCH}
    assert len({file.read_bytes() for file in files if file.suffix == ".pcap"}) == 14
    assert not any(b"secret" in file.read_bytes() for file in files)
    one, two = ((folder / "README.md").read_text() for folder in sorted(recorded.glob("exam/students/*")))
    assert one.replace("One", "Two") == two


@pytest.mark.emulation
def test_the_same_command_keeps_each_set_and_another_seed_is_refused(recorded, tcplab):
    before = read_key(recorded / "exam")
    command = ("lesson", "mystery", recorded / "class.csv", "-o", recorded / "exam")
    assert "2 kept theirs" in tcplab(*command).err
    assert "another seed" in tcplab(*command, "--seed", "other").err
    assert read_key(recorded / "exam") == before
