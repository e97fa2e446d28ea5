import json
import random
import re
from dataclasses import replace

import numpy as np
import pytest
from diagnose.recordings import CAUSES, capture, exchanges, opening, packets_of, run_of, segment, write

from tcplab.analysis import diagnose
from tcplab.analysis.diagnosis import shipped_model
from tcplab.analysis.diagnosis.learning.groups import held_out
from tcplab.collectors import Degradation
from tcplab.labeling import label


def main_verdict(path, **options):
    return diagnose(path, **options)[0].findings[0][1]


@pytest.mark.parametrize("point", ["sender", "receiver"])
@pytest.mark.parametrize("cause", CAUSES)
def test_the_cause_is_the_one_that_the_kernel_and_the_queues_report(cause, point):
    run = run_of(cause)
    assert held_out(run.name)
    assert label(run.flows[0].truth, 0, np.inf).cause == cause
    flow = diagnose(run.captures[point])[0]
    assert (flow.sender, flow.cause) == (run.flows[0].sender, cause)
    verdict = flow.findings[0][1]
    assert cause in verdict.plausible
    assert verdict.evidence and verdict.advice
    assert not re.search(r"\b(nan|inf)\b", " ".join([*verdict.evidence, verdict.advice]))


@pytest.mark.parametrize("degrade", [Degradation(skip=60), Degradation(loss=0.02), Degradation(tick=1e-3)])
@pytest.mark.parametrize("cause", CAUSES)
def test_a_worse_capture_gives_the_same_cause(cause, degrade):
    assert diagnose(capture(cause), degrade=degrade)[0].cause == cause


@pytest.mark.parametrize("cause", ["rw", "sndbuf", "app", "cw", "sb"])
def test_the_throughput_to_expect_is_the_goodput_of_the_emulated_link(cause):
    goodput = run_of(cause).record["flows"][0]["rate"] * 1448 / 1514
    assert main_verdict(capture(cause)).expected_throughput == pytest.approx(goodput, rel=0.12)


def test_the_evidence_for_a_window_gives_the_size_that_the_path_needs():
    path = run_of("rw").record["flows"][0]
    evidence = "; ".join(main_verdict(capture("rw")).evidence)
    window, needed = map(float, re.search(r"'s ([\d.]+) kB window .* needs ([\d.]+) kB", evidence).groups())
    assert window < needed
    assert needed == pytest.approx(path["rate"] / 8 * path["rtt"] / 1000, rel=0.15)


def test_a_few_packets_are_short(tmp_path):
    verdict = main_verdict(write(tmp_path / "a.pcap", packets_of(capture("ub"))[:30]))
    assert verdict.cause == "short"
    assert "segments" in verdict.reason and "longer transfer" in verdict.advice


def test_data_without_its_acks_is_unknown(tmp_path):
    data = [packet for packet in packets_of(capture("ub")) if packet[1] > 200]
    verdict = main_verdict(write(tmp_path / "a.pcap", data))
    assert (verdict.cause, verdict.confidence) == ("unknown", None)
    assert "no ACKs" in verdict.reason and "both directions" in verdict.advice


def test_a_capture_that_missed_much_is_unknown(tmp_path):
    dice = random.Random(0)
    kept = [packet for packet in packets_of(capture("ub")) if packet[1] < 200 or dice.random() < 0.6]
    verdict = main_verdict(write(tmp_path / "a.pcap", kept))
    assert verdict.cause == "unknown"
    assert "missed" in verdict.reason


def test_a_flow_outside_the_ranges_of_training_is_unknown():
    model = shipped_model()
    elsewhere = replace(model, extras={"ranges": model.extras["ranges"] + 100})
    verdict = main_verdict(capture("ub"), model=elsewhere)
    assert verdict.cause == "unknown"
    assert "unlike" in verdict.reason and len(verdict.plausible) == len(CAUSES)


def test_a_model_in_doubt_names_no_cause():
    model = shipped_model()
    verdict = main_verdict(capture("ub"), model=replace(model, last=model.last * 0))
    assert verdict.cause == "unknown"
    assert "the evidence fits" in verdict.reason


@pytest.mark.parametrize("raw_window", [229, 501, 65535])
def test_keystrokes_without_a_handshake_are_not_blamed_on_an_unscaled_window(tmp_path, raw_window):
    typed = exchanges(np.arange(200) * 0.4, size=36, window=raw_window)
    assert diagnose(write(tmp_path / "a.pcap", typed))[0].cause == "app"


def test_an_open_window_below_a_loopback_segment_is_not_closed(shared):
    found = diagnose(shared / "captures/formats/pcapng_mixed_links_tsresol_comment.pcapng")
    assert len(found) > 1 and "rw" not in {flow.cause for flow in found}


def test_a_long_zero_window_is_the_reader(tmp_path):
    packets = [*opening(), *exchanges([0.1, 0.2], 1460), *exchanges([0.3], 1460, first=2920, window=0)]
    packets += [segment(20, back=True, ack=4380), *exchanges([20.001], 1460, first=4380)]
    verdict = main_verdict(write(tmp_path / "a.pcap", packets))
    assert verdict.cause == "rw"
    assert "closed" in verdict.evidence[0] and "read faster" in verdict.advice


def test_timeouts_that_back_off_for_many_seconds_are_not_a_pause(tmp_path):
    packets = [*opening(), *exchanges([0.1, 0.2], 1460)]
    packets += [segment(0.25 * 2**attempt + 0.01, seq=2920, size=1460) for attempt in range(7)]
    packets += [segment(16.1, back=True, ack=4380)]
    verdict = main_verdict(write(tmp_path / "a.pcap", packets))
    assert verdict.cause == "cw"
    assert any("timeouts" in sentence for sentence in verdict.evidence)


def test_addresses_ports_and_the_time_of_day_change_nothing(tmp_path):
    def moved(frame):
        return frame[:26] + bytes(byte ^ 0x55 for byte in frame[26:38]) + frame[38:]

    packets = [
        (time - 86_400 * 10**9, length, moved(frame)) for time, length, frame in packets_of(capture("sb"))
    ]
    original, other = diagnose(capture("sb"))[0], diagnose(write(tmp_path / "a.pcap", packets))[0]
    assert original.sender != other.sender
    assert original.periods == other.periods


@pytest.mark.parametrize("seed", range(12))
def test_damaged_headers_still_give_verdicts_that_can_be_printed(tmp_path, seed):
    dice, packets = random.Random(seed), []
    for time, length, frame in packets_of(capture(CAUSES[seed % len(CAUSES)]))[:600]:
        damaged = bytearray(frame)
        if dice.random() < 0.1:
            damaged[dice.randrange(38, len(frame))] = dice.randrange(256)
        packets.append((time - (time % 10**10) * (seed % 4 == 0), length, bytes(damaged)))
    found = diagnose(write(tmp_path / "a.pcap", packets))
    assert json.dumps(list(found.objects()), allow_nan=False)
    assert not re.search(r"\b(nan|inf)\b", found.summary())
    found.write_html(tmp_path / "a.html")
    assert not re.search(r"NaN,|Infinity,", (tmp_path / "a.html").read_text().partition("const LOOKS")[0])
