# 64 downloads under four causes and two congestion controls, with hard cases among them.
name: learning
topology:
  bottleneck: {rate: 4 Mbit/s, rtt: 80 ms, queue: 1 bdp}
flows:
  - {name: download, duration: 6 s}
  - {name: rival, from: sender2, to: receiver2, count: 0}
vary:
  flows.download.congestion_control: [reno, cubic]
  topology.bottleneck.rate: {uniform: [3 Mbit/s, 6 Mbit/s]}
  topology.bottleneck.rtt: {uniform: [60 ms, 100 ms]}
  topology.bottleneck.queue: {log_uniform: [0.3 bdp, 3 bdp]}
cases:
  alone: {flows.download.receive_window: {log_uniform: [1.5 bdp, 8 bdp]}}
  shared:
    flows.rival.count: {uniform: [1, 3]}
    flows.download.start: 0.5 s
    flows.download.receive_window: {log_uniform: [0.5 bdp, 4 bdp]}
  capped: {flows.download.receive_window: {uniform: [0.3 bdp, 0.7 bdp]}}
  lossy: {topology.bottleneck.loss: {uniform: [1 %, 3 %]}, topology.bottleneck.drop_packet: 15}
runs: 64
seed: 2
