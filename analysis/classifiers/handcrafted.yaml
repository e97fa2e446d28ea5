# A reconstruction of the paper's four-threshold tree. Copy it, change it, and try yours with
#   tcplab train DATASET -o DIR --tree my-tree.yaml
#
# A test compares dispersion, retransmission, rtt, receiver_window or burstiness with a number,
# by <, <=, > or >=. A score that could not be measured fails every test.
# `then` and `else` each hold a cause or another test.

if: dispersion < 0.2             # the flow gets nearly all that the narrow link can carry
then: ub
else:
  if: receiver_window > 0.5      # the receiver's window is full most of the time
  then:
    if: burstiness > 0.25        # each window leaves in a burst, and silence follows
    then: rw
    else: sb                     # other traffic has spread the packets out
  else:
    if: rtt > 1.3                # there is a queue, and this flow is too slow to have built it alone
    then: sb
    else: cw
