name: wired-wireless
description: A wired bottleneck that drops when it is full, and behind it a wireless hop that drops at random.
topology:
  kind: dumbbell
  bottleneck: {rate: 5 Mbit/s, rtt: 30 ms, queue: 0.5 bdp}
  last_hop: {rtt: 2 ms, loss: 0.5 %}
flows:
  - {name: download, duration: 12 s}
  - {name: rival, from: sender2, to: receiver2, count: 0}
  - {name: noise, kind: udp, from: sender2, to: receiver2, rate: 40 %, arrivals: poisson, count: 0}
capture: [receiver]
vary:
  topology.bottleneck.rate: {log_uniform: [2 Mbit/s, 12 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [10 ms, 100 ms]}
  topology.bottleneck.queue: {log_uniform: [0.25 bdp, 2 bdp]}
  topology.last_hop.loss: {log_uniform: [0.1 %, 5 %]}
  flows.download.congestion_control: [cubic, reno, bbr]
min_bdp: 8 packets
cases:
  alone: {}
  tcp-rivals:
    flows.rival.count: {uniform: [1, 3]}
    flows.rival.congestion_control: {choice: [cubic, reno, bbr]}
  udp-noise:
    flows.noise.count: 1
    flows.noise.rate: {uniform: [20 %, 60 %]}
runs: 18
seed: 1
