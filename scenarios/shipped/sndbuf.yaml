name: sndbuf
description: The sender's socket buffer is too small for the path.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 40 ms, queue: 1 bdp}
flows:
  - {name: download, duration: 8 s, expect: sndbuf}
min_bdp: 25 packets
vary:
  topology.bottleneck.rate: {log_uniform: [2 Mbit/s, 50 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [10 ms, 150 ms]}
  topology.bottleneck.queue: {log_uniform: [0.25 bdp, 4 bdp]}
  flows.download.congestion_control: [reno, cubic, bbr]
  flows.download.send_buffer: {uniform: [0.2 bdp, 0.7 bdp]}
cases:
  small-writes:
    flows.download.write_size: {log_uniform: [1 kB, 16 kB]}
  large-writes:
    flows.download.write_size: {log_uniform: [32 kB, 1 MB]}
runs: 12
seed: 1
