name: wide-hosts
description: The sending host shapes or delays its own packets, and the capture (at `middle`) sees them only afterwards.
topology:
  kind: dumbbell
  access: {rate: 10 Mbit/s, rtt: 0 ms, queue: 1 bdp}
  bottleneck: {rtt: 40 ms}
flows:
  - {name: download, duration: 6 s}
  - {name: rival, count: 0}
capture: [middle]
vary:
  topology.access.rate: {log_uniform: [0.5 Mbit/s, 25 Mbit/s]}
  topology.access.queue: {choice: [{log_uniform: [0.3 bdp, 4 bdp]}, 100 packets, 1000 packets]}
  topology.access.burst: {choice: [null, {log_uniform: [2 kB, 32 kB]}]}
  topology.bottleneck.rtt: {log_uniform: [0.3 ms, 150 ms]}
  hosts.timestamps: {choice: [true, true, true, false]}
  flows.download.congestion_control: [reno, cubic, bbr]
  flows.download.opened_by: {choice: [sender, receiver]}
cases:
  shaper: {}
  # Linux lets a socket queue only a few packets in its own host; a send buffer just over the path's size does the same.
  shaper-with-little-queue:
    topology.bottleneck.rtt: {log_uniform: [15 ms, 150 ms]}
    topology.access.queue: 4 bdp
    flows.download.send_buffer: {uniform: [1.8 bdp, 3 bdp]}
    min_bdp: 8 packets
  shaper-and-delay:
    topology.access.rtt: {log_uniform: [2 ms, 100 ms]}
  shaper-and-rival:
    flows.rival.count: {uniform: [1, 2]}
  delay-and-loss:
    topology.access.rate: {log_uniform: [6 Mbit/s, 30 Mbit/s]}
    topology.access.rtt: {log_uniform: [20 ms, 100 ms]}
    topology.access.loss: {log_uniform: [0.5 %, 6 %]}
    flows.download.congestion_control: {choice: [reno, cubic]}
runs: 200
seed: 1
