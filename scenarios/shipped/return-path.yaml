name: return-path
description: The ACKs of a download travel over a slow or busy uplink.
topology:
  kind: dumbbell
  bottleneck:
    rate: 10 Mbit/s
    rtt: 40 ms
    queue: 1 bdp
    reverse: {rate: 1 Mbit/s, queue: 100 ms}
flows:
  - {name: download, start: 0.5 s, duration: 8 s}
  - {name: upload, from: receiver2, to: sender2, count: 0}
vary:
  topology.bottleneck.rate: {log_uniform: [6 Mbit/s, 20 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [10 ms, 100 ms]}
  topology.bottleneck.reverse.queue: {log_uniform: [30 ms, 300 ms]}
  flows.download.congestion_control: [reno, cubic, bbr]
paths:
  # A full download needs about a fortieth of its rate for ACKs.
  slow-return: {topology.bottleneck.reverse.rate: {log_uniform: [80 kbit/s, 800 kbit/s]}}
  congested-return:
    topology.bottleneck.reverse.rate: {log_uniform: [0.7 Mbit/s, 4 Mbit/s]}
    flows.upload.count: 1
runs: 12
seed: 1
