# A test compares one score with a number, by <, <=, > or >=. The scores are dispersion, retransmission,
# rtt, receiver_window and burstiness. `then` and `else` each hold a cause, or another test.
# Indent with spaces.

if: dispersion < 0.2
then: ub
else:
  if: receiver_window > 0.5
  then: rw
  else: sb
