name: changes
description: One download passes through three limits, with no pause between them.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 40 ms, queue: 1 bdp}
  access2: {rtt: 1 ms}
flows:
  - {name: download, duration: 17 s}
  # Other traffic trickles until an event wakes it, so that it starts just as the limit before it ends.
  - {name: rival, from: sender2, count: 0, write_rate: 0.3 %, write_size: 0.3 kB, send_buffer: 4 bdp}
  - {name: stream, kind: udp, from: sender2, count: 0, rate: 2 %}
timeline:
  # Each event lifts every limit but the one that a case sets.
  - at: 5 s
    set: &lifted
      flows.download.write_rate: null
      flows.download.read_rate: null
      flows.download.receive_window: null
      flows.download.send_buffer: null
      flows.rival.write_rate: 0.3 %
      flows.stream.rate: 2 %
      topology.bottleneck.loss: null
      topology.bottleneck.policer: null
      topology.bottleneck.policer.rate: null
      topology.bottleneck.policer.burst: null
  - {at: 11 s, set: *lifted}
min_bdp: 25 packets
capture: [receiver]
vary:
  topology.bottleneck.rate: {log_uniform: [3 Mbit/s, 18 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [20 ms, 110 ms]}
  topology.bottleneck.queue: {log_uniform: [0.5 bdp, 3 bdp]}
  hosts.offloads: {choice: [false, false, true]}
  flows.download.congestion_control: [cubic, reno, bbr]
  flows.download.write_size: {log_uniform: [1 kB, 32 kB]}
  flows.download.arrivals: {choice: [steady, poisson]}
  # A fixed buffer, which a reader that slows down fills within a few round trips.
  flows.download.receive_buffer: {uniform: [4 bdp, 10 bdp]}
  flows.rival.congestion_control: {choice: [reno, cubic, bbr]}
  timeline.0.at: {uniform: [4 s, 7 s]}
  timeline.1.at: {uniform: [10.5 s, 13 s]}
# Each of the seven limits gives way to each other one in some case. `ub` is what remains when none is set.
cases:
  ub-sb-cw:
    timeline.0.set.flows.rival.write_rate: 100 %
    timeline.1.set.topology.bottleneck.loss: &loss {log_uniform: [1 %, 4 %]}
    flows.rival.count: {uniform: [1, 3]}
    flows.download.congestion_control: [cubic, reno]
  sb-rw-app:
    flows.stream.rate: &stream {uniform: [35 %, 70 %]}
    timeline.0.set.flows.download.receive_window: &window {uniform: [0.2 bdp, 0.7 bdp]}
    timeline.1.set.flows.download.write_rate: &writer {uniform: [10 %, 60 %]}
    flows.stream.count: 1
  rw-cw-sndbuf:
    flows.download.read_rate: &reader {uniform: [15 %, 65 %]}
    timeline.0.set.topology.bottleneck.loss: *loss
    timeline.1.set.flows.download.send_buffer: &buffer {uniform: [0.2 bdp, 0.7 bdp]}
    flows.download.congestion_control: [cubic, reno]
  cw-app-policer:
    topology.bottleneck.loss: *loss
    timeline.0.set.flows.download.write_rate: *writer
    timeline.1.set.topology.bottleneck.policer.rate: &policed {uniform: [20 %, 60 %]}
    timeline.1.set.topology.bottleneck.policer.burst: &bucket {log_uniform: [15 kB, 150 kB]}
    flows.download.congestion_control: [cubic, reno]
  app-sndbuf-ub:
    flows.download.write_rate: *writer
    timeline.0.set.flows.download.send_buffer: *buffer
  sndbuf-policer-sb:
    flows.download.send_buffer: *buffer
    timeline.0.set.topology.bottleneck.policer.rate: *policed
    timeline.0.set.topology.bottleneck.policer.burst: *bucket
    timeline.1.set.flows.rival.write_rate: 100 %
    flows.rival.count: {uniform: [1, 3]}
  policer-ub-rw:
    topology.bottleneck.policer.rate: *policed
    topology.bottleneck.policer.burst: *bucket
    timeline.1.set.flows.download.receive_window: *window
  ub-cw-ub:
    timeline.0.set.topology.bottleneck.loss: *loss
    flows.download.congestion_control: [cubic, reno]
  sb-app-sb:
    flows.stream.rate: *stream
    timeline.0.set.flows.download.write_rate: *writer
    timeline.1.set.flows.rival.write_rate: 100 %
    flows.stream.count: 1
    flows.rival.count: {uniform: [1, 3]}
  rw-sndbuf-rw:
    flows.download.read_rate: *reader
    timeline.0.set.flows.download.send_buffer: *buffer
    timeline.1.set.flows.download.receive_window: *window
  cw-policer-cw:
    topology.bottleneck.loss: *loss
    timeline.0.set.topology.bottleneck.policer.rate: *policed
    timeline.0.set.topology.bottleneck.policer.burst: *bucket
    timeline.1.set.topology.bottleneck.loss: *loss
    flows.download.congestion_control: [cubic, reno]
  app-ub-app:
    flows.download.write_rate: *writer
    timeline.1.set.flows.download.write_rate: *writer
  sndbuf-sb-sndbuf:
    flows.download.send_buffer: *buffer
    timeline.0.set.flows.stream.rate: *stream
    timeline.1.set.flows.download.send_buffer: *buffer
    flows.stream.count: 1
  policer-rw-policer:
    topology.bottleneck.policer.rate: *policed
    topology.bottleneck.policer.burst: *bucket
    timeline.0.set.flows.download.read_rate: *reader
    timeline.1.set.topology.bottleneck.policer.rate: *policed
    timeline.1.set.topology.bottleneck.policer.burst: *bucket
  ub-sndbuf-app:
    timeline.0.set.flows.download.send_buffer: *buffer
    timeline.1.set.flows.download.write_rate: *writer
  sb-policer-sndbuf:
    flows.rival.write_rate: 100 %
    timeline.0.set.topology.bottleneck.policer.rate: *policed
    timeline.0.set.topology.bottleneck.policer.burst: *bucket
    timeline.1.set.flows.download.send_buffer: *buffer
    flows.rival.count: {uniform: [1, 3]}
  rw-ub-policer:
    flows.download.receive_window: *window
    timeline.1.set.topology.bottleneck.policer.rate: *policed
    timeline.1.set.topology.bottleneck.policer.burst: *bucket
  cw-sb-ub:
    topology.bottleneck.loss: *loss
    timeline.0.set.flows.stream.rate: *stream
    flows.download.congestion_control: [cubic, reno]
    flows.stream.count: 1
  app-rw-sb:
    flows.download.write_rate: *writer
    timeline.0.set.flows.download.read_rate: *reader
    timeline.1.set.flows.rival.write_rate: 100 %
    flows.rival.count: {uniform: [1, 3]}
  sndbuf-cw-rw:
    flows.download.send_buffer: *buffer
    timeline.0.set.topology.bottleneck.loss: *loss
    timeline.1.set.flows.download.receive_window: *window
    flows.download.congestion_control: [cubic, reno]
  policer-app-cw:
    topology.bottleneck.policer.rate: *policed
    topology.bottleneck.policer.burst: *bucket
    timeline.0.set.flows.download.write_rate: *writer
    timeline.1.set.topology.bottleneck.loss: *loss
    flows.download.congestion_control: [cubic, reno]
runs: 21
seed: 1
