name: stacks
description: Every cause with other settings of IP and TCP.
include:
  - scenario: causes
    name: stacks
    runs: 60
    paths:
      ipv6: {topology.ipv6: true}
      offloads: {hosts.offloads: true}
      small-mtu: {topology.mtu: {choice: [576, 1280]}}
      jumbo-frames:
        topology.mtu: 9000
        topology.bottleneck.rate: {log_uniform: [10 Mbit/s, 100 Mbit/s]}
      no-timestamps: {hosts.timestamps: false}
      no-sack: {hosts.sack: false}
