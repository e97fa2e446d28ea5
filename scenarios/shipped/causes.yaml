name: causes
description: Every lasting cause on one plain path. The scenarios for other kinds of path build on it.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 40 ms, queue: 1 bdp}
  access2: {rtt: 1 ms}
flows:
  - {name: download, start: 0.4 s, duration: 7 s}
  - {name: rival, from: sender2, count: 0}
  - {name: stream, kind: udp, from: sender2, rate: 50 %, count: 0}
  - {name: trickle, kind: udp, from: sender2, rate: 5 %, arrivals: poisson, count: 0}
  - {name: browsing, kind: web, from: sender2, object_size: 15 kB, count: 0}
vary:
  topology.bottleneck.rate: {log_uniform: [1 Mbit/s, 25 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [8 ms, 200 ms]}
  topology.bottleneck.queue: {log_uniform: [0.4 bdp, 4 bdp]}
  flows.download.congestion_control: {choice: [reno, cubic, bbr]}
  flows.download.opened_by: {choice: [sender, receiver]}
  flows.download.nodelay: {choice: [true, false]}
  capture: {choice: [[], [], [receiver]]}
cases:
  alone:
    flows.download.expect: ub
  full-window:
    flows.download.expect: ub
    topology.bottleneck.queue: {log_uniform: [2 bdp, 6 bdp]}
    flows.download.receive_window: {uniform: [1.3 bdp, 3 bdp]}
  tcp-rivals:
    flows.download.expect: sb
    flows.rival.count: {choice: [1, 1, 2, 3]}
    flows.rival.congestion_control: {choice: [reno, cubic, bbr]}
    topology.access2.rtt: {uniform: [0 ms, 20 ms]}
  udp-stream:
    flows.download.expect: sb
    flows.stream.count: 1
    flows.stream.rate: {uniform: [30 %, 75 %]}
    flows.stream.arrivals: {choice: [steady, poisson]}
  small-window:
    flows.download.expect: rw
    flows.download.receive_buffer: {uniform: [0.3 bdp, 1 bdp]}
    min_bdp: 12 packets
  slow-reader:
    flows.download.expect: rw
    flows.download.read_rate: {uniform: [12 %, 60 %]}
    flows.download.read_size: {log_uniform: [1 kB, 64 kB]}
    flows.download.receive_buffer: {log_uniform: [1.5 bdp, 4 bdp]}
  random-loss:
    flows.download.expect: cw
    flows.download.congestion_control: {choice: [reno, cubic]}
    topology.bottleneck.loss: {log_uniform: [1 %, 5 %]}
    min_bdp: 25 packets
  paced-writer:
    flows.download.expect: app
    flows.download.write_rate: {uniform: [8 %, 55 %]}
    flows.download.write_size: {log_uniform: [0.3 kB, 48 kB]}
    flows.download.arrivals: {choice: [steady, poisson]}
  small-send-buffer:
    flows.download.expect: sndbuf
    flows.download.send_buffer: {uniform: [0.2 bdp, 0.7 bdp]}
    flows.download.write_size: {log_uniform: [1 kB, 1 MB]}
    min_bdp: 22 packets
  policed:
    flows.download.expect: policer
    topology.bottleneck.policer.rate: {uniform: [15 %, 60 %]}
    topology.bottleneck.policer.burst: {log_uniform: [10 kB, 150 kB]}
runs: 20
seed: 1
