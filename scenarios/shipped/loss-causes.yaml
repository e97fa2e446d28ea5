name: loss-causes
description: What the model of loss causes learns from; random loss and congestion, mixed on many kinds of path.
include:
  - scenario: wired-wireless
    runs: 720
    paths:
      plain: {}
      loss-first: {topology.last_hop: null, topology.bottleneck.loss: {log_uniform: [0.1 %, 5 %]}}
      wired-only: {topology.last_hop: null}
      bursts: {topology.last_hop.loss_burst: {uniform: [1.5, 5.0]}}
      heavy: {topology.last_hop.loss: {log_uniform: [3 %, 15 %]}}
      red: {topology.bottleneck.discipline: red}
      codel: {topology.bottleneck.discipline: codel}
      policed:
        topology.bottleneck.policer.rate: {uniform: [20 %, 70 %]}
        topology.bottleneck.policer.burst: {log_uniform: [10 kB, 300 kB]}
        topology.last_hop.loss: {choice: [0 %, 0.5 %]}
      rough:
        topology.last_hop.jitter: {uniform: [0.5 ms, 3 ms]}
        topology.last_hop.rtt: 8 ms
        topology.last_hop.reverse.batch: {uniform: [1 ms, 6 ms]}
      offloads: {hosts.offloads: true}
      shallow:
        topology.bottleneck.queue: {uniform: [3 packets, 10 packets]}
        topology.last_hop.loss: {choice: [0 %, 0.5 %]}
      held-back: {flows.download.write_rate: {uniform: [15 %, 70 %]}}
      small-window: {flows.download.receive_window: {uniform: [0.4 bdp, 1.5 bdp]}}
      old-stack: {hosts.timestamps: false, hosts.sack: {choice: [true, false]}}
      fast: {topology.bottleneck.rate: {log_uniform: [15 Mbit/s, 50 Mbit/s]}, flows.download.duration: 6 s}
      long: {topology.bottleneck.rtt: {uniform: [80 ms, 200 ms]}}
seed: 8
