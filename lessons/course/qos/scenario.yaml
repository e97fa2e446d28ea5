# A stream of 200 packets a second, on links whose true loss rate we know.
name: qos
topology:
  bottleneck: {rate: 10 Mbit/s, rtt: 80 ms, queue: 4 bdp}
flows:
  - name: stream
    duration: 20 s
    congestion_control: bbr
    write_rate: 2.32 Mbit/s
    write_size: 1448 B
targets:
  - loss under 1%
cases:
  brief: {flows.stream.duration: 1.5 s}
  clean: {}
  even: {topology.bottleneck.loss: 3 %}
  bursty: {topology.bottleneck.loss: 3 %, topology.bottleneck.loss_burst: 5}
