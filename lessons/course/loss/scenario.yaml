# Reno on a fast link that loses packets at random.
name: loss
topology:
  bottleneck:
    rate: 20 Mbit/s
    rtt: 80 ms
    queue: 1 bdp
    drop_packet: 15    # ends slow start early, so that the sawtooth begins at once
flows:
  - name: download
    duration: 18 s
    congestion_control: reno
cases:
  light: {topology.bottleneck.loss: 0.75 %}
  heavy: {topology.bottleneck.loss: 3 %}
  faster: {topology.bottleneck.loss: 3 %, topology.bottleneck.rate: 80 Mbit/s}
  near: {topology.bottleneck.loss: 3 %, topology.bottleneck.rtt: 40 ms}
