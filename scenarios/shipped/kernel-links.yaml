name: kernel-links
description: Four causes on links made of the kernel's htb and netem, slow enough for a virtual machine.
topology:
  kind: dumbbell
  shaping: kernel
  bottleneck: {rate: 3 Mbit/s, rtt: 100 ms, queue: 1 bdp}
flows:
  - {name: download, duration: 6 s, congestion_control: reno}
  - {name: stream, kind: udp, from: sender2, rate: 50 %, count: 0}
cases:
  alone: {flows.download.expect: ub}
  shared: {flows.download.expect: sb, flows.stream.count: 1}
  small-window: {flows.download.expect: rw, flows.download.receive_window: 0.4 bdp}
  random-loss: {flows.download.expect: cw, topology.bottleneck.loss: 5 %}
