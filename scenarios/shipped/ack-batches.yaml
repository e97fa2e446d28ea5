name: ack-batches
description: Every cause where ACKs arrive in batches.
include:
  - scenario: causes
    name: ack-batches
    runs: 20
    paths:
      # A cable modem waits for its turn to send; Wi-Fi bundles frames both ways.
      cable: {topology.bottleneck.reverse.batch: {uniform: [2 ms, 12 ms]}}
      wifi:
        topology.bottleneck.batch: {uniform: [1 ms, 5 ms]}
        topology.bottleneck.reverse.batch: {uniform: [1 ms, 8 ms]}
