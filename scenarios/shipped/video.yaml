name: video
description: Chunks with pauses between them. The link limits each chunk, and the application the pauses.
topology:
  kind: dumbbell
  bottleneck: {rate: 8 Mbit/s, rtt: 40 ms, queue: 1 bdp}
flows:
  - {name: player, duration: 16 s, chunk: 1 MB, pause: 2 s}
vary:
  topology.bottleneck.rate: {log_uniform: [3 Mbit/s, 12 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [10 ms, 80 ms]}
  topology.bottleneck.queue: {log_uniform: [0.5 bdp, 4 bdp]}
  hosts.slow_start_after_idle: {choice: [true, false]}
  flows.player.congestion_control: [reno, cubic, bbr]
paths:
  video:
    flows.player.chunk: {log_uniform: [600 kB, 2 MB]}
    flows.player.pause: {uniform: [1 s, 2.5 s]}
runs: 6
seed: 1
