# 48 downloads, twelve for each of four causes, each on a path of its own.
name: tree
topology:
  bottleneck: {rate: 5 Mbit/s, rtt: 80 ms, queue: 1 bdp}
flows:
  - {name: download, duration: 6 s, congestion_control: cubic}
  - {name: rival, from: sender2, to: receiver2, count: 0}
vary:
  topology.bottleneck.rate: {uniform: [4 Mbit/s, 7 Mbit/s]}
  topology.bottleneck.rtt: {uniform: [60 ms, 100 ms]}
cases:
  alone: {}
  shared: {flows.rival.count: 2, flows.download.start: 0.5 s}
  capped: {flows.download.receive_window: {uniform: [0.3 bdp, 0.6 bdp]}}
  lossy: {topology.bottleneck.loss: {uniform: [1 %, 2 %]}, topology.bottleneck.drop_packet: 15}
runs: 48
seed: 1
