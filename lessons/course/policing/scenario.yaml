# Two ways to hold a customer on a 10 Mbit/s line to 2 Mbit/s.
name: policing
topology:
  bottleneck: {rate: 10 Mbit/s, rtt: 40 ms, queue: 50 kB}
flows:
  - name: download
    duration: 10 s
    congestion_control: cubic
cases:
  shaped: {topology.bottleneck.rate: 2 Mbit/s}
  policed: {topology.bottleneck.policer.rate: 2 Mbit/s, topology.bottleneck.policer.burst: 300 kB}
  strict: {topology.bottleneck.policer.rate: 2 Mbit/s, topology.bottleneck.policer.burst: 3 kB}
