name: wide-chunks
description: A server sends chunks with pauses between them, as for video, so each chunk may start slowly again.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 100 ms, queue: 1 bdp}
flows:
  - {name: download, start: 0.5 s, duration: 16 s, chunk: 1 MB, pause: 0.5 s}
  # From the same host, so that the capture shows it; training also looks with it filtered out.
  - {name: rival, count: 0}
vary:
  topology.bottleneck.rate: {log_uniform: [0.5 Mbit/s, 16 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [25 ms, 200 ms]}
  topology.bottleneck.queue: {choice: [{log_uniform: [0.4 bdp, 4 bdp]}, {log_uniform: [30 kB, 2 MB]}]}
  topology.bottleneck.burst: {choice: [null, null, {log_uniform: [3 kB, 100 kB]}]}
  topology.bottleneck.jitter: {choice: [0 ms, 0 ms, 0 ms, {uniform: [0.5 ms, 10 ms]}]}
  hosts.offloads: {choice: [true, false]}
  hosts.slow_start_after_idle: {choice: [true, true, false]}
  flows.download.congestion_control: {choice: [cubic, cubic, cubic, reno, bbr]}
  flows.download.chunk: {log_uniform: [250 kB, 4 MB]}
  flows.download.pause: {log_uniform: [0.08 s, 2.5 s]}
cases:
  alone: {}
  alone-in-a-short-queue:
    topology.bottleneck.queue: {log_uniform: [8 kB, 120 kB]}
  one-rival:
    flows.rival.count: 1
    topology.bottleneck.queue: {log_uniform: [0.25 bdp, 2 bdp]}
  rivals:
    flows.rival.count: {uniform: [1, 3]}
  random-loss:
    topology.bottleneck.rate: {log_uniform: [3 Mbit/s, 20 Mbit/s]}
    topology.bottleneck.loss: {log_uniform: [0.3 %, 4 %]}
    flows.download.congestion_control: {choice: [cubic, cubic, reno]}
  policed:
    topology.bottleneck.rate: {log_uniform: [15 Mbit/s, 60 Mbit/s]}
    topology.bottleneck.policer.rate: {log_uniform: [0.4 Mbit/s, 10 Mbit/s]}
    topology.bottleneck.policer.burst: {log_uniform: [8 kB, 1 MB]}
    flows.download.duration: 24 s
runs: 420
seed: 1
