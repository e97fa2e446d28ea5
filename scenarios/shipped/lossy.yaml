name: lossy
description: Random loss, alone or in bursts, before or after the bottleneck.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 40 ms, queue: 1 bdp}
flows:
  - {name: download, duration: 8 s}
vary:
  topology.bottleneck.rate: {log_uniform: [2 Mbit/s, 30 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [10 ms, 200 ms]}
  topology.bottleneck.queue: {log_uniform: [0.5 bdp, 4 bdp]}
  capture: {choice: [[], [receiver]]}
cases:
  holds-the-window-down:
    flows.download.expect: cw
    flows.download.congestion_control: [reno, cubic]
    topology.bottleneck.loss: {log_uniform: [1.5 %, 6 %]}
    min_bdp: 40 packets
  # BBR does not answer loss with a smaller window, and fills the link in spite of it.
  shrugged-off:
    flows.download.expect: ub
    flows.download.congestion_control: bbr
    topology.bottleneck.loss: {log_uniform: [0.1 %, 3 %]}
    topology.bottleneck.rate: {log_uniform: [2 Mbit/s, 15 Mbit/s]}
paths:
  loss-before: {topology.bottleneck.loss_at: before}
  loss-after: {topology.bottleneck.loss_at: after}
  bursty-loss: {topology.bottleneck.loss_burst: {uniform: [2, 6]}}
runs: 12
seed: 1
