# Three congestion controls, on a clean path and on one that loses packets at random.
name: algorithms
topology:
  bottleneck: {rate: 2.5 Mbit/s, rtt: 100 ms, queue: 2 bdp}
flows:
  - name: download
    duration: 12 s
cases:
  reno: {flows.download.congestion_control: reno}
  cubic: {flows.download.congestion_control: cubic}
  bbr: {flows.download.congestion_control: bbr}
  reno_lossy: {flows.download.congestion_control: reno, topology.bottleneck.loss: 4 %}
  cubic_lossy: {flows.download.congestion_control: cubic, topology.bottleneck.loss: 4 %}
  bbr_lossy: {flows.download.congestion_control: bbr, topology.bottleneck.loss: 4 %}
