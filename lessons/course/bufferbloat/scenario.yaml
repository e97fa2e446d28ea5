# A download and a light, interactive flow share a slow home link.
name: bufferbloat
topology:
  bottleneck: {rate: 1.5 Mbit/s, rtt: 40 ms}
flows:
  - name: download
    duration: 16 s
    congestion_control: cubic
  - name: chat
    from: sender2
    to: receiver2
    write_rate: 16 kbit/s
    write_size: 200 B
    nodelay: true
cases:
  shallow: {topology.bottleneck.queue: 10 packets}
  deep: {topology.bottleneck.queue: 60 packets}
  codel: {topology.bottleneck.queue: 60 packets, topology.bottleneck.discipline: codel}
