# One download, with the receiver's window capped at different sizes.
name: bdp
topology:
  bottleneck: {rate: 4 Mbit/s, rtt: 120 ms, queue: 120 kB}
flows:
  - name: download
    duration: 7 s
    congestion_control: reno
cases:
  small: {flows.download.receive_window: 15 kB}
  medium: {flows.download.receive_window: 30 kB}
  large: {flows.download.receive_window: 90 kB}
  far: {flows.download.receive_window: 30 kB, topology.bottleneck.rtt: 240 ms}
