name: wide-old
description: Old stacks and simulators, with few TCP options, small segments, fixed small buffers and slow links.
topology:
  kind: dumbbell
  bottleneck: {rate: 2 Mbit/s, rtt: 80 ms, queue: 1 bdp}
  access2: {rtt: 1 ms}
flows:
  - {name: download, start: 0.3 s, duration: 10 s, congestion_control: reno}
  - {name: rival, from: sender2, count: 0, congestion_control: reno}
capture: [receiver]
vary:
  topology.mtu: {choice: [1500, 1500, 1500, 576, 576, 1064]}
  topology.bottleneck.rate: {log_uniform: [0.7 Mbit/s, 12 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [15 ms, 250 ms]}
  topology.bottleneck.queue: {log_uniform: [8 packets, 150 packets]}
  topology.bottleneck.jitter: {choice: [0 ms, 0 ms, {log_uniform: [0.2 ms, 5 ms]}]}
  hosts.timestamps: {choice: [true, false, false]}
  hosts.sack: {choice: [true, false]}
  hosts.window_scaling: {choice: [true, false, false]}
  flows.download.opened_by: {choice: [sender, receiver]}
  flows.download.congestion_control: {choice: [reno, reno, cubic]}
  flows.download.duration: {log_uniform: [3 s, 12 s]}
cases:
  slow-link:
    topology.bottleneck.rate: {log_uniform: [56 kbit/s, 1.5 Mbit/s]}
    flows.download.receive_window: {choice: [null, 16 kB, 32 kB, 64 kB]}
    flows.download.duration: 20 s
  near-link:
    topology.bottleneck.rtt: {log_uniform: [1 ms, 30 ms]}
    flows.download.receive_window: {choice: [null, 16 kB, 32 kB, 64 kB]}
    flows.download.send_buffer: {choice: [null, 64 kB, 128 kB]}
  small-window:
    flows.download.receive_window: {log_uniform: [4 kB, 64 kB]}
    min_bdp: 20 packets
  small-send-buffer:
    flows.download.send_buffer: {log_uniform: [8 kB, 64 kB]}
    flows.download.write_size: {log_uniform: [1 kB, 64 kB]}
    min_bdp: 25 packets
  slow-reader:
    flows.download.read_rate: {uniform: [5 %, 60 %]}
    flows.download.read_size: {log_uniform: [1 kB, 32 kB]}
    flows.download.receive_buffer: {log_uniform: [12 kB, 128 kB]}
  random-loss:
    topology.bottleneck.loss: {log_uniform: [0.7 %, 8 %]}
    min_bdp: 15 packets
  rivals:
    flows.rival.count: {uniform: [1, 4]}
    topology.bottleneck.rate: {log_uniform: [0.3 Mbit/s, 6 Mbit/s]}
    topology.bottleneck.rtt: {log_uniform: [5 ms, 120 ms]}
  writer:
    flows.download.write_rate: {log_uniform: [3 %, 60 %]}
    flows.download.write_size: {log_uniform: [0.1 kB, 16 kB]}
    flows.download.nodelay: {choice: [true, false]}
runs: 400
seed: 1
