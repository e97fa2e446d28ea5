name: web
description: One connection after another, each for one object; most are over before any limit is reached.
topology:
  kind: dumbbell
  bottleneck: {rate: 20 Mbit/s, rtt: 40 ms, queue: 1 bdp}
flows:
  - {name: browsing, kind: web, duration: 10 s, object_size: 30 kB, think_time: 0.3 s}
vary:
  topology.bottleneck.rate: {log_uniform: [3 Mbit/s, 100 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [10 ms, 150 ms]}
  flows.browsing.congestion_control: [reno, cubic, bbr]
paths:
  web: {flows.browsing.object_size: {log_uniform: [10 kB, 150 kB]}}
runs: 6
seed: 1
