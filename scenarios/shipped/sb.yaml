name: sb
description: A download shares the narrow link with other traffic.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 40 ms, queue: 1 bdp}
  access2: {rtt: 1 ms}
flows:
  - {name: download, start: 1 s, duration: 8 s, expect: sb}
  # Rivals come from another host, so the sender's capture does not show them.
  - {name: rival, from: sender2, count: 0}
  - {name: stream, kind: udp, from: sender2, rate: 50 %, count: 0}
vary:
  topology.bottleneck.rate: {log_uniform: [2 Mbit/s, 50 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [10 ms, 150 ms]}
  topology.bottleneck.queue: {log_uniform: [0.25 bdp, 4 bdp]}
  flows.download.congestion_control: [reno, cubic, bbr]
cases:
  tcp-rivals:
    flows.rival.count: {uniform: [2, 4]}
    flows.rival.congestion_control: {choice: [reno, cubic, bbr]}
    topology.access2.rtt: {uniform: [0 ms, 20 ms]}
  udp-stream:
    flows.stream.count: 1
    flows.stream.rate: {uniform: [35 %, 75 %]}
    flows.stream.arrivals: {choice: [steady, poisson]}
runs: 12
seed: 1
