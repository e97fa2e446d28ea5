name: wide-extremes
description: Every limit on paths outside the usual range, from a local network to a satellite.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 40 ms, queue: 1 bdp}
  access2: {rtt: 0.2 ms}
flows:
  - {name: download, start: 0.2 s, duration: 8 s}
  - {name: rival, from: sender2, count: 0}
capture: [receiver]
vary:
  hosts.offloads: {choice: [true, false]}
  flows.download.congestion_control: {choice: [reno, cubic, cubic, bbr]}
  topology.bottleneck.queue: {log_uniform: [30 packets, 600 packets]}
cases:
  alone: {}
  rivals:
    flows.rival.count: {uniform: [1, 3]}
  window:
    flows.download.receive_window: {log_uniform: [0.08 bdp, 0.7 bdp]}
  reader:
    flows.download.read_rate: {log_uniform: [5 %, 60 %]}
    flows.download.read_size: {log_uniform: [4 kB, 128 kB]}
    flows.download.receive_buffer: {log_uniform: [64 kB, 1 MB]}
  send-buffer:
    flows.download.send_buffer: {log_uniform: [0.1 bdp, 0.7 bdp]}
  loss:
    topology.bottleneck.loss: {log_uniform: [0.1 %, 4 %]}
    flows.download.congestion_control: {choice: [reno, cubic]}
  writer:
    flows.download.write_rate: {log_uniform: [2 %, 50 %]}
    flows.download.write_size: {log_uniform: [1 kB, 128 kB]}
paths:
  local:
    topology.bottleneck.rate: {log_uniform: [10 Mbit/s, 100 Mbit/s]}
    topology.bottleneck.rtt: {log_uniform: [0.5 ms, 8 ms]}
    flows.download.duration: 2 s
  fast:
    topology.bottleneck.rate: {log_uniform: [60 Mbit/s, 200 Mbit/s]}
    topology.bottleneck.rtt: {log_uniform: [10 ms, 80 ms]}
    topology.bottleneck.queue: {log_uniform: [0.3 bdp, 2 bdp]}
    flows.download.duration: 3 s
  far:
    topology.bottleneck.rate: {log_uniform: [1 Mbit/s, 10 Mbit/s]}
    topology.bottleneck.rtt: {log_uniform: [200 ms, 650 ms]}
    flows.download.duration: 18 s
runs: 210
seed: 1
