"""The narrow link's capacity from the spacing of packets, after PPrate (En-Najjary and Urvoy-Keller, 2006)."""

import numpy as np

from ..core.compiled import helper
from .records import AT_RECEIVER, DATA, RETRANSMITTED, UNPLACED, Array, Record

_LOWEST_RATE = 2.0**15
_BINS_PER_OCTAVE = 32
BINS = 24 * _BINS_PER_OCTAVE
PAIRS, TRAINS = range(2)
_TRAIN_SEGMENTS = 16

SPACING = [
    ("arrival", "f8"),
    ("departure", "f8"),
    ("train_bytes", "f8"),
    ("train_seconds", "f8"),
    ("samples", "i8"),
    ("samples_used", "i8"),
]


@helper
def _count(histograms: Array, slot: int, kind: int, rate: float) -> None:
    place = np.int64(np.log2(np.float32(rate / _LOWEST_RATE)) * _BINS_PER_OCTAVE) if rate < 1e12 else BINS
    if 0 < place < BINS:
        histograms[slot, kind, place] += 1
        if histograms[slot, kind, place] == 0xFFFF:
            for other in range(BINS):
                histograms[slot, kind, other] >>= 1


@helper
def sample(packet: Record, meter: Record, flow: Record, histograms: Array) -> None:
    at_receiver = flow.capture_point in (AT_RECEIVER, UNPLACED)
    if not packet.length or at_receiver != (packet.flags & DATA != 0):
        return
    departure = packet.time if at_receiver else packet.time - packet.rtt
    gap, sent_apart = packet.seen - meter.arrival, departure - meter.departure
    meter.arrival, meter.departure = packet.seen, departure
    waited = packet.seen - packet.time if at_receiver else packet.rtt - flow.min_rtt
    if 2 * packet.length < flow.mss or not (sent_apart < 0.7 * gap or waited > gap or not flow.rtt_known):
        meter.train_bytes = meter.train_seconds = 0.0
        return
    size = packet.length + flow.overhead * np.ceil(packet.length / flow.mss)
    meter.samples += 1
    _count(histograms, flow.slot, PAIRS, 8 * size / gap)
    meter.train_bytes += size
    meter.train_seconds += gap
    if meter.train_bytes >= _TRAIN_SEGMENTS * flow.mss:
        _count(histograms, flow.slot, TRAINS, 8 * meter.train_bytes / meter.train_seconds)
        meter.train_bytes = meter.train_seconds = 0.0


@helper
def estimate(histograms: Array, slot: int) -> float:
    best = most = 0
    for place in range(1, BINS - 1):
        near = (
            histograms[slot, PAIRS, place - 1]
            + histograms[slot, PAIRS, place]
            + histograms[slot, PAIRS, place + 1]
        )
        if near > most:
            best, most = place, near
    return _LOWEST_RATE * 2 ** ((best + 0.5) / _BINS_PER_OCTAVE) if most >= 4 else np.nan
