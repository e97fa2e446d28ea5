"""The memory that the emulator's loop shares with the interpreter. Times count from the loop's epoch."""

import numpy as np

from ...core.drops import MAX_FLOWS

FREE, OPEN, CLOSING = 0, 1, 2
DISCIPLINES = ("fifo", "red", "codel")
RED, CODEL = DISCIPLINES.index("red"), DISCIPLINES.index("codel")
NO_PACKET = -1
OTHER_TRAFFIC = MAX_FLOWS

# Lateness is counted in bins that are an eighth of an octave wide, from 10 microseconds to 10 seconds.
LATENESS_FLOOR, BINS_PER_OCTAVE, LATENESS_BINS = 1e-5, 8, 160


def _record(integers: str, floats: str, *others: tuple[str, str, int]) -> np.dtype[np.void]:
    numbers = [(name, "i8") for name in integers.split()] + [(name, "f8") for name in floats.split()]
    return np.dtype([*numbers, *others], align=True)


LANE = _record(
    # Where frames come from and go to; the queue as a linked list; settings; the features' own state.
    "status ring slots slot_size cursor first last exit generation backlog frame "
    "discipline ecn loss_after drop_packet trace trace_length "
    "random losing data_packets trace_cursor trace_left codel_dropping codel_count codel_last_count "
    "served dropped marked overloads",
    # Rates are in bytes per second here.
    "free_at rate delay queue burst policer_rate policer_burst loss loss_burst "
    "jitter reorder reorder_delay batch opened_at "
    "shaper_clock tokens tokens_at red_average codel_above_until codel_next last_due "
    "busy last_sent_due last_sent_at planned_gaps real_gaps",
    ("served_by_flow", "i8", MAX_FLOWS + 1),
    ("lateness", "i8", LATENESS_BINS),
)
PACKET = _record("next lane generation length flow to_port seq payload queued", "arrived")
FLIGHT = _record("order packet", "due")
DROP = _record("lane generation flow to_port seq payload reason", "time")
LOOP = _record("stop lanes_used epoch free fresh flying order drops sent late", "")
