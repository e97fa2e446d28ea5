"""What is counted in each slice of a flow, and what is remembered from one packet to the next."""

import numpy as np

# Adding the tallies of neighbouring slices gives those of the whole stretch. A name that ends in `_s` is a
# value times the seconds for which it held, so that dividing by those seconds gives its mean over time.
ADDITIVE = (
    # Where the time went.
    "seconds",
    "idle",  # nothing outstanding, and the window open
    "starved",  # from a short segment to the next data, with the window open
    "closed",  # the receiver's window is below one segment
    "tight",  # no room in it for another segment
    "stalled",  # waiting for a retransmission timeout
    "recovering",
    "flight_s",
    "window_s",
    "window_use_s",
    # Round trips.
    "rounds",
    "round_seconds",
    "round_bytes",
    "round_silence",  # the longest gap between ACKs
    "round_lull",  # the longest gap between data packets
    "round_peak_s",  # the most bytes outstanding
    "round_swing_s",  # how far the flight fell below that peak
    "round_use_s",  # the largest share of the window that was used
    "round_filled_s",  # whether the window was ever full
    "round_dry_s",  # whether a short segment was sent
    "round_jump_s",  # the change of rate since the round before
    "timed_seconds",  # rounds with an RTT sample
    "low_rtt_s",
    "high_rtt_s",
    # Rounds without loss, each against the one before.
    "calm_seconds",
    "flat_s",
    "growing_s",
    "leaping_s",
    "shrinking_s",
    "record_s",  # the highest peak since the last loss
    "ceiling_s",  # the same peak as that
    "growth_s",  # in segments
    # The spacing of ACKs. The five classes hold bytes, by their ACK's rate over the last round's.
    "acks",
    "spaced_bytes",
    "much_slower",
    "slower",
    "on_pace",
    "faster",
    "much_faster",
    "even_bytes",  # at the same rate as the ACK before
    "wait_seconds",
    "long_wait",  # in gaps over three times the usual one
    "rtt_change",
    "span_seconds",  # spans are runs of ACKs, long enough to even out their batching
    "span_jump_s",
    "span_even_s",
    "span_near_best_s",
    # The same by the timestamps in the ACKs, in bytes.
    "stamped_bytes",
    "stamp_even",  # within a tick of the recent mean
    "stamp_early",
    "stamp_off",  # times the distance from it, as a share
    "stamp_error",  # the same in ticks
    "stamp_blur",  # times the share that one tick is
    # The receiver's window.
    "window_updates",
    "edge_held",  # ACKs that take new data without opening the window
    # What released each burst of new data, in bytes.
    "sent_bytes",
    "by_ack",
    "by_window",
    "by_timer",
    "answered",  # ACKs that new data followed before the next ACK
    "answer_delay",  # when it followed, as a share of that gap
    "bursts",
    "burst_share",  # bytes, times the share of the outstanding data that their burst is
    "burst_level",  # bytes of bursts that end with as much outstanding as the burst before
    "burst_filling",  # bytes of bursts that fill the window
    "burst_dry",  # bytes of bursts that end in a short segment, with room in the window
    "burst_jitter",
    "burst_size_jump",
    "short_segments",
    "dry_gap_jump",  # how the time between two of them differs from that between the two before
    "dry_size_jump",
    # Congestion events: a first retransmission, or an ECN echo, in a round.
    "events",
    "marks",
    "event_rtt",  # the RTT just before
    "event_pairs",
    "event_rate_jump",  # how the goodput between two events differs from that between the two before
    "event_rate_drift",  # and from that since the first event
    "event_gap_jump",
    "event_flight_jump",
)

# Facts of the whole flow, as known at the slice's end.
RUNNING = (
    "best_rate",  # payload bytes a second over one round
    "held_rate",  # over two rounds in a row
    "best_span_rate",
    "top_rtt",
    "top_window",
    "all_event_pairs",
    "all_event_rate_jump",
    "all_event_gap_jump",
    "start_samples",  # RTTs before the first loss
    "start_sum",
    "start_squares",
    "start_top",
)

TALLY = np.dtype([(name, "f8") for name in (*ADDITIVE, *RUNNING)])

MEMORY = np.dtype(
    [
        (name, "f8")
        for name in (
            *("started", "time", "outstanding", "flight", "window", "ack", "highest", "delivered", "rtt"),
            *("ack_time", "ack_rate", "ack_gap", "ack_opened", "answer_time", "data_time", "dry"),
            *("round_start", "round_mark", "round_delivered", "round_silence", "round_lull", "round_peak"),
            *("round_trough", "round_use", "round_filled", "round_dry", "round_lossy"),
            *("round_low_rtt", "round_high_rtt", "last_rate", "last_peak", "record"),
            *("span_start", "span_delivered", "span_rate"),
            *("last_burst_bytes", "dry_time", "dry_mark", "dry_gap", "dry_size"),
            *("stamp", "stamp_bytes", "mean_ticks", "mean_bytes", "first_event_time", "first_event_ack"),
            *(
                "burst_bytes",
                "burst_start",
                "burst_gap",
                "burst_end",
                "burst_room",
                "last_burst_end",
                "release",
            ),
            *("recover", "events", "event_time", "event_ack", "event_rate", "event_gap", "event_flight"),
        )
    ]
)
