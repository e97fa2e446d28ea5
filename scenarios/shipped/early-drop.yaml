name: early-drop
description: Every cause behind a queue that drops or marks early.
include:
  - scenario: causes
    name: early-drop
    runs: 40
    paths:
      red: {topology.bottleneck.discipline: red, topology.bottleneck.queue: {log_uniform: [2 bdp, 6 bdp]}}
      red-ecn:
        topology.bottleneck.discipline: red
        topology.bottleneck.queue: {log_uniform: [2 bdp, 6 bdp]}
        topology.bottleneck.ecn: true
      codel: {topology.bottleneck.discipline: codel, topology.bottleneck.queue: 1000 packets}
      codel-ecn: {topology.bottleneck.discipline: codel, topology.bottleneck.queue: 1000 packets, topology.bottleneck.ecn: true}
