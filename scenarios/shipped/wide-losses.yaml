name: wide-losses
description: Long transfers whose losses have like rates but different sources, which only their pattern tells apart.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 80 ms, queue: 1 bdp}
flows:
  - {name: download, start: 0.3 s, duration: 20 s}
  - {name: rival, from: sender2, count: 0}
capture: [receiver]
vary:
  topology.bottleneck.rate: {log_uniform: [6 Mbit/s, 30 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [30 ms, 160 ms]}
  topology.bottleneck.queue: {log_uniform: [30 packets, 200 packets]}
  topology.bottleneck.burst: {choice: [null, {log_uniform: [3 kB, 50 kB]}]}
  topology.bottleneck.jitter: {choice: [0 ms, 0 ms, {log_uniform: [0.2 ms, 10 ms]}]}
  hosts.offloads: {choice: [true, false]}
  flows.download.congestion_control: {choice: [reno, cubic, cubic]}
cases:
  random:
    topology.bottleneck.loss: {log_uniform: [0.4 %, 4 %]}
  random-and-reordered:
    topology.bottleneck.loss: {log_uniform: [0.5 %, 3 %]}
    topology.bottleneck.reorder: {choice: [0 %, {log_uniform: [1 %, 30 %]}]}
    topology.bottleneck.reorder_delay: {log_uniform: [1 ms, 15 ms]}
  policed:
    topology.bottleneck.policer.rate: {log_uniform: [0.4 Mbit/s, 3.5 Mbit/s]}
    topology.bottleneck.policer.burst: {log_uniform: [6 kB, 300 kB]}
  shared:
    topology.bottleneck.rate: {log_uniform: [1.5 Mbit/s, 8 Mbit/s]}
    topology.bottleneck.queue: {log_uniform: [0.3 bdp, 1.5 bdp]}
    flows.download.duration: 10 s
    flows.download.congestion_control: {choice: [reno, cubic, bbr, bbr]}
    flows.rival.count: {choice: [1, 1, 2]}
    flows.rival.congestion_control: {choice: [reno, cubic, bbr]}
runs: 200
seed: 1
