name: ub
description: A download fills the narrow link alone.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 40 ms, queue: 1 bdp}
flows:
  - {name: download, duration: 8 s, expect: ub}
vary:
  topology.bottleneck.rate: {log_uniform: [2 Mbit/s, 50 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [10 ms, 150 ms]}
  topology.bottleneck.queue: {log_uniform: [0.25 bdp, 4 bdp]}
  flows.download.congestion_control: [reno, cubic, bbr]
cases:
  # The flow grows until the queue overflows, or until BBR has found the rate.
  large-buffers: {}
  # The receiver's window is full as well, but a larger one would only lengthen the queue.
  full-window:
    topology.bottleneck.queue: {log_uniform: [2 bdp, 4 bdp]}
    flows.download.receive_window: {uniform: [1.5 bdp, 3 bdp]}
runs: 12
seed: 1
