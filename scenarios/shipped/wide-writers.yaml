name: wide-writers
description: Applications that write on a clock, a segment or a few at a time, so that their packets leave as evenly as from a full link.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 40 ms, queue: 1 bdp}
flows:
  - {name: download, duration: 6 s, expect: app}
  - {name: stream, kind: udp, from: sender2, rate: 10 %, arrivals: poisson, count: 0}
capture: [receiver]
vary:
  topology.bottleneck.rate: {log_uniform: [2 Mbit/s, 20 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [3 ms, 150 ms]}
  topology.bottleneck.queue: {log_uniform: [15 packets, 200 packets]}
  topology.bottleneck.loss: {choice: [0 %, 0 %, 0 %, 0 %, {log_uniform: [0.02 %, 0.4 %]}]}
  topology.bottleneck.reverse.batch: {choice: [0 ms, 0 ms, {log_uniform: [2 ms, 16 ms]}]}
  hosts.offloads: {choice: [true, false]}
  hosts.timestamps: {choice: [true, true, true, true, false]}
  flows.stream.count: {choice: [0, 0, 0, 0, 1]}
  flows.stream.rate: {uniform: [5 %, 22 %]}
  flows.download.congestion_control: {choice: [reno, cubic, bbr]}
  flows.download.opened_by: {choice: [sender, receiver]}
  flows.download.nodelay: {choice: [true, false]}
  flows.download.write_rate: {uniform: [8 %, 55 %]}
cases:
  one-segment:
    flows.download.write_size: 1448 B
  whole-segments:
    flows.download.write_size: {choice: [2896 B, 5792 B, 11584 B]}
    flows.download.arrivals: {choice: [steady, steady, poisson]}
  under-a-segment:
    flows.download.write_size: {uniform: [0.4 kB, 1.4 kB]}
  small-segments:
    topology.mtu: 588
    topology.bottleneck.rate: {log_uniform: [1 Mbit/s, 8 Mbit/s]}
    flows.download.write_size: {choice: [512 B, 536 B, 1040 B]}
  blocks:
    flows.download.write_size: {log_uniform: [2 kB, 32 kB]}
  large-blocks:
    flows.download.write_size: {log_uniform: [8 kB, 64 kB]}
    flows.download.arrivals: {choice: [steady, poisson]}
runs: 360
seed: 1
