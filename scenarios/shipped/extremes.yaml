name: extremes
description: Every cause at the ends of the range from 0.5 to 100 Mbit/s and from 1 to 400 ms.
include:
  - scenario: causes
    name: extremes
    runs: 40
    paths:
      slow:
        topology.bottleneck.rate: {log_uniform: [0.5 Mbit/s, 1.5 Mbit/s]}
        topology.bottleneck.rtt: {log_uniform: [30 ms, 400 ms]}
        flows.download.duration: 14 s
      fast:
        topology.bottleneck.rate: {log_uniform: [25 Mbit/s, 100 Mbit/s]}
        topology.bottleneck.rtt: {log_uniform: [5 ms, 80 ms]}
        flows.download.duration: 4 s
      near:
        topology.bottleneck.rate: {log_uniform: [10 Mbit/s, 100 Mbit/s]}
        topology.bottleneck.rtt: {log_uniform: [1 ms, 8 ms]}
        flows.download.duration: 3 s
      far:
        topology.bottleneck.rate: {log_uniform: [1 Mbit/s, 12 Mbit/s]}
        topology.bottleneck.rtt: {log_uniform: [200 ms, 400 ms]}
        flows.download.duration: 16 s
