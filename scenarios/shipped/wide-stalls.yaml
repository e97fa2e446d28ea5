name: wide-stalls
description: Very heavy loss, and paths or readers that stop for seconds.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 40 ms, queue: 1 bdp}
flows:
  - {name: download, duration: 14 s}
timeline:
  - {at: 2 s, set: {}}
  - {at: 7 s, set: {topology.bottleneck.loss_burst: 1}}
capture: [receiver]
vary:
  topology.bottleneck.rate: {log_uniform: [1 Mbit/s, 12 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [5 ms, 200 ms]}
  topology.bottleneck.queue: {log_uniform: [10 packets, 150 packets]}
  hosts.sack: {choice: [true, true, false]}
  hosts.timestamps: {choice: [true, true, false]}
  flows.download.congestion_control: {choice: [reno, cubic, cubic]}
cases:
  heavy-loss:
    topology.bottleneck.loss: {log_uniform: [5 %, 30 %]}
  loss-both-ways:
    topology.bottleneck.loss: {log_uniform: [3 %, 20 %]}
    topology.bottleneck.reverse.loss: {log_uniform: [3 %, 20 %]}
  long-bursts-of-loss:
    topology.bottleneck.loss: {log_uniform: [4 %, 20 %]}
    topology.bottleneck.loss_burst: {uniform: [2, 6]}
  tight-policer:
    topology.bottleneck.policer.rate: {log_uniform: [4 %, 40 %]}
    topology.bottleneck.policer.burst: {log_uniform: [3 kB, 30 kB]}
    flows.download.congestion_control: {choice: [reno, cubic, bbr]}
  outage:
    timeline.0.set: {topology.bottleneck.loss: 100 %}
    timeline.1.set: {topology.bottleneck.loss: 0 %}
    timeline.1.at: {uniform: [3 s, 8 s]}
  stalled-reader:
    timeline.0.set: {flows.download.reading: false}
    timeline.1.set: {flows.download.reading: true}
    timeline.1.at: {uniform: [3 s, 10 s]}
    flows.download.receive_buffer: {log_uniform: [32 kB, 1 MB]}
runs: 150
seed: 1
