name: wireless-senders
description: A rate-based sender that tells random loss from congestion, against Reno, CUBIC and BBR.
topology:
  kind: dumbbell
  bottleneck: {rate: 5 Mbit/s, rtt: 60 ms, queue: 1 bdp}
  last_hop: {loss: 1 %}
flows:
  - {name: sender, duration: 20 s}
  # The rival shares the bottleneck but not the wireless hop.
  - {name: rival, to: receiver2, congestion_control: cubic, count: 0}
vary:
  topology.last_hop.loss: [0.1 %, 0.5 %, 1 %, 2 %, 5 %]
cases:
  wtcp: {flows.sender.kind: wtcp}
  wtcp-without-judging: {flows.sender.kind: wtcp, flows.sender.on_loss: slow_down}
  reno: {flows.sender.congestion_control: reno}
  cubic: {flows.sender.congestion_control: cubic}
  bbr: {flows.sender.congestion_control: bbr}
paths:
  alone: {}
  shared: {flows.rival.count: 1}
runs: 150
seed: 1
