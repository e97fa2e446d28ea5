name: deep-queue
description: A queue so deep that the receiver's window fills up, although the link is the limit.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 40 ms, queue: 20 bdp}
flows:
  - {name: download, duration: 8 s, expect: ub}
vary:
  topology.bottleneck.rate: {log_uniform: [0.5 Mbit/s, 20 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [5 ms, 100 ms]}
  flows.download.congestion_control: [reno, cubic, bbr]
  flows.download.receive_window: {log_uniform: [1.3 bdp, 12 bdp]}
  capture: {choice: [[], [receiver]]}
paths:
  deep-queue: {topology.bottleneck.queue: {log_uniform: [12 bdp, 40 bdp]}}
runs: 12
seed: 1
