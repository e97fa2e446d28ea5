# Three ways in which the receiver holds a download back.
name: receiver
topology:
  bottleneck: {rate: 4 Mbit/s, rtt: 100 ms, queue: 100 kB}
flows:
  - name: download
    duration: 10 s
cases:
  capped: {flows.download.receive_window: 20 kB}
  slow: {flows.download.read_rate: 1 Mbit/s, flows.download.receive_buffer: 100 kB}
  roomy: {flows.download.read_rate: 1 Mbit/s, flows.download.receive_buffer: 200 kB}
