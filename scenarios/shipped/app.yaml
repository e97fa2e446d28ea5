name: app
description: The application has less to send than the path could carry.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 40 ms, queue: 1 bdp}
flows:
  - {name: download, duration: 8 s, expect: app}
vary:
  topology.bottleneck.rate: {log_uniform: [2 Mbit/s, 50 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [10 ms, 150 ms]}
  topology.bottleneck.queue: {log_uniform: [0.25 bdp, 4 bdp]}
  flows.download.congestion_control: [reno, cubic, bbr]
  flows.download.nodelay: {choice: [true, false]}
cases:
  steady-writer:
    flows.download.write_rate: {uniform: [10 %, 65 %]}
    flows.download.write_size: {log_uniform: [0.2 kB, 64 kB]}
  random-writer:
    flows.download.write_rate: {uniform: [10 %, 50 %]}
    flows.download.write_size: {log_uniform: [0.5 kB, 32 kB]}
    flows.download.arrivals: poisson
  on-off:
    flows.download.chunk: {log_uniform: [20 kB, 150 kB]}
    flows.download.pause: {uniform: [0.7 s, 2 s]}
runs: 18
seed: 1
