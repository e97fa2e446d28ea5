name: qos-load
description: A steady stream across a lightly (46%) and a heavily (97%) loaded link, as Tunnicliffe compares them.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 20 ms, queue: 20 packets}
flows:
  - {name: stream, duration: 30 s, write_rate: 16 %, write_size: 1448 B, nodelay: true}
  - {name: load, kind: udp, from: sender2, to: receiver2, rate: 30 %, arrivals: poisson}
capture: [receiver]
targets:
  - loss under 1%
  - delay over 20 ms for under 5% of packets
  - jitter over 3 ms for under 5% of packets
  - RTT over 100 ms for under 5% of packets
# The stream is 16% of the load.
cases:
  light: {flows.load.rate: 30 %}
  heavy: {flows.load.rate: 81 %}
seed: 1
