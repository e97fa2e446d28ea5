"""Loss, delay, jitter and throughput, measured from a flow's packets."""
