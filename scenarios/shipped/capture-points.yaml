name: capture-points
description: Every cause, seen from the sender, the middle of the path and the receiver.
include:
  - scenario: causes
    name: capture-points
    runs: 20
    paths:
      # The router that captures lies before the bottleneck in the first, and after it in the second.
      middle-before: {topology.access.rtt: {log_uniform: [2 ms, 30 ms]}, capture: {choice: [[middle, receiver]]}}
      middle-after: {topology.last_hop.rtt: {log_uniform: [2 ms, 30 ms]}, capture: {choice: [[r2, receiver]]}}
