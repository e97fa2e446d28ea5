name: parking-lot
description: A download crosses two narrow links, and other flows cross one of them.
topology:
  kind: parking_lot
  bottlenecks:
    - {rate: 12 Mbit/s, rtt: 20 ms, queue: 1 bdp}
    - {rate: 6 Mbit/s, rtt: 20 ms, queue: 1 bdp}
flows:
  - {name: download, start: 0.5 s, duration: 8 s}
  - {name: first-hop, kind: udp, from: h1, to: h2, rate: 20 %, arrivals: poisson}
  - {name: second-hop, from: h2, to: h3, count: 0}
vary:
  topology.bottlenecks.0.rtt: {log_uniform: [4 ms, 60 ms]}
  topology.bottlenecks.1.rtt: {log_uniform: [4 ms, 60 ms]}
  topology.bottlenecks.1.rate: {log_uniform: [3 Mbit/s, 7 Mbit/s]}
  flows.download.congestion_control: [reno, cubic, bbr]
cases:
  narrowest-alone: {flows.download.expect: ub}
  narrowest-shared: {flows.download.expect: sb, flows.second-hop.count: 2}
  # The wider link has the less room left.
  wider-shared: {flows.download.expect: sb, flows.first-hop.rate: {uniform: [78 %, 88 %]}}
paths:
  parking-lot: {}
runs: 9
seed: 1
