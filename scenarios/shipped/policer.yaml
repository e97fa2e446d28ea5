name: policer
description: A token bucket drops what exceeds its rate, on a link that has room.
topology:
  kind: dumbbell
  bottleneck:
    rate: 20 Mbit/s
    rtt: 40 ms
    queue: 1 bdp
    policer: {rate: 5 Mbit/s, burst: 100 kB}
flows:
  - {name: download, duration: 8 s, expect: policer}
vary:
  topology.bottleneck.rate: {log_uniform: [15 Mbit/s, 100 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [10 ms, 150 ms]}
  topology.bottleneck.policer.rate: {log_uniform: [0.5 Mbit/s, 9 Mbit/s]}
  flows.download.congestion_control: [reno, cubic, bbr]
cases:
  small-bucket:
    topology.bottleneck.policer.burst: {log_uniform: [8 kB, 50 kB]}
  # The transfer starts at the link's full rate, and meets the policer once the bucket is empty.
  large-bucket:
    topology.bottleneck.policer.burst: {log_uniform: [50 kB, 600 kB]}
runs: 12
seed: 1
