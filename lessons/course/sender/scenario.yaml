# The link has room and the receiver keeps up, yet the download is slow.
name: sender
topology:
  bottleneck: {rate: 6 Mbit/s, rtt: 150 ms, queue: 1 bdp}
flows:
  - name: download
    duration: 8 s
    write_size: 4 kB    # Linux lets one large write overshoot the send buffer by up to 64 kB
    nodelay: true
cases:
  tight: {flows.download.send_buffer: 32 kB}
  tight_near: {flows.download.send_buffer: 32 kB, topology.bottleneck.rtt: 75 ms}
  paced: {flows.download.write_rate: 1.2 Mbit/s}
  paced_near: {flows.download.write_rate: 1.2 Mbit/s, topology.bottleneck.rtt: 75 ms}
