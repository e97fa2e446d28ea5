name: wide-mixed
description: Every limit with several disturbances at once, each drawn by itself, so that none gives the cause away.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 40 ms, queue: 1 bdp}
  access2: {rtt: 1 ms}
flows:
  - {name: download, start: 0.5 s, duration: 7 s}
  - {name: rival, from: sender2, count: 0}
  - {name: stream, kind: udp, from: sender2, rate: 10 %, count: 0}
capture: [receiver]
min_bdp: 5 packets
vary:
  topology.bottleneck.rate: {log_uniform: [2 Mbit/s, 20 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [12 ms, 150 ms]}
  topology.bottleneck.queue: {log_uniform: [0.4 bdp, 4 bdp]}
  topology.bottleneck.discipline: {choice: [fifo, fifo, fifo, fifo, red, codel]}
  topology.bottleneck.burst: {choice: [null, null, null, {log_uniform: [2 kB, 20 kB]}]}
  topology.bottleneck.jitter: {choice: [0 ms, 0 ms, {log_uniform: [0.05 ms, 0.6 ms]}, {log_uniform: [0.3 ms, 5 ms]}]}
  topology.bottleneck.reorder: {choice: [0 %, 0 %, 0 %, 0 %, 0 %, 0 %, 0 %, {log_uniform: [0.2 %, 10 %]}]}
  topology.bottleneck.reverse.batch: {choice: [0 ms, 0 ms, {log_uniform: [1 ms, 16 ms]}]}
  topology.bottleneck.reverse.jitter: {choice: [0 ms, {log_uniform: [0.05 ms, 1 ms]}]}
  topology.ipv6: {choice: [false, false, false, true]}
  hosts.offloads: {choice: [true, false]}
  flows.download.congestion_control: [reno, cubic, bbr]
  flows.download.opened_by: {choice: [sender, receiver]}
  flows.download.nodelay: {choice: [true, false]}
  flows.download.duration: {uniform: [4 s, 9 s]}
  flows.stream.count: {choice: [0, 0, 1]}
  flows.stream.rate: {uniform: [3 %, 22 %]}
  flows.stream.arrivals: {choice: [steady, poisson, poisson]}
cases:
  alone:
    flows.stream.rate: {uniform: [2 %, 10 %]}
  alone-and-capped:
    flows.stream.count: 0
    topology.bottleneck.discipline: fifo
    topology.bottleneck.queue: {log_uniform: [2 bdp, 12 bdp]}
    flows.download.receive_buffer: {choice: [null, {log_uniform: [2.2 bdp, 8 bdp]}, {log_uniform: [2.2 bdp, 8 bdp]}]}
    flows.download.send_buffer: {choice: [null, null, {log_uniform: [2.2 bdp, 8 bdp]}]}
  rival:
    flows.rival.count: {choice: [1, 1, 2, 3]}
    flows.rival.congestion_control: {choice: [reno, cubic, cubic, bbr]}
    flows.rival.start: {uniform: [0 s, 0.8 s]}
    topology.access2.rtt: {uniform: [0 ms, 20 ms]}
  stream:
    flows.stream.count: 1
    flows.stream.rate: {uniform: [27 %, 75 %]}
  window:
    flows.download.receive_buffer: {uniform: [0.2 bdp, 1 bdp]}
    min_bdp: 12 packets
  reader:
    flows.download.read_rate: {uniform: [12 %, 60 %]}
    flows.download.read_size: {log_uniform: [1 kB, 64 kB]}
    flows.download.receive_buffer: {choice: [null, {log_uniform: [1 bdp, 4 bdp]}, {log_uniform: [32 kB, 256 kB]}]}
  loss:
    topology.bottleneck.loss: {log_uniform: [0.1 %, 3 %]}
    topology.bottleneck.loss_burst: {choice: [1, 1, 1, 2]}
    topology.bottleneck.loss_at: {choice: [before, after]}
    flows.download.congestion_control: {choice: [reno, cubic]}
    min_bdp: 20 packets
  growth:
    topology.bottleneck.drop_packet: {uniform: [5, 60]}
    flows.download.congestion_control: {choice: [reno, reno, cubic]}
    flows.download.duration: {uniform: [2.5 s, 9 s]}
    min_bdp: 60 packets
  writer:
    flows.download.write_rate: {uniform: [8 %, 60 %]}
    flows.download.write_size: {log_uniform: [0.5 kB, 48 kB]}
    flows.download.arrivals: {choice: [steady, poisson]}
  send-buffer:
    flows.download.send_buffer: {uniform: [0.15 bdp, 0.9 bdp]}
    flows.download.write_size: {log_uniform: [2 kB, 1 MB]}
    min_bdp: 15 packets
runs: 1200
seed: 1
