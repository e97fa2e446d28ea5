name: jitter
description: Every cause on a path whose delay varies or that reorders packets.
include:
  - scenario: causes
    name: jitter
    runs: 20
    paths:
      jitter:
        topology.bottleneck.jitter: {log_uniform: [0.3 ms, 6 ms]}
        topology.bottleneck.reverse.jitter: {log_uniform: [0.1 ms, 3 ms]}
      reordering:
        topology.bottleneck.reorder: {log_uniform: [0.2 %, 5 %]}
        topology.bottleneck.reorder_delay: {log_uniform: [1 ms, 8 ms]}
