"""What limited evidence can prove: imprecise probabilities, QoS verdicts and sets of plausible causes."""
