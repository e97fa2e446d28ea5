name: cw
description: The congestion window holds a download back while the link has room.
topology:
  kind: dumbbell
  bottleneck: {rate: 10 Mbit/s, rtt: 40 ms, queue: 1 bdp}
flows:
  - {name: download, duration: 8 s, expect: cw}
vary:
  topology.bottleneck.rate: {log_uniform: [2 Mbit/s, 50 Mbit/s]}
  topology.bottleneck.rtt: {log_uniform: [10 ms, 150 ms]}
  topology.bottleneck.queue: {log_uniform: [0.25 bdp, 4 bdp]}
  # BBR does not answer loss with a smaller window, so loss cannot make it a case of this cause.
  flows.download.congestion_control: [reno, cubic]
# At a loss rate p the window stays near 1.2 / sqrt(p) packets, so each case needs a path that holds more.
cases:
  heavy-loss:
    topology.bottleneck.loss: {log_uniform: [1.5 %, 5 %]}
    min_bdp: 20 packets
  light-loss:
    topology.bottleneck.loss: {log_uniform: [0.3 %, 1.5 %]}
    min_bdp: 70 packets
  # One early drop ends slow start, and the window then needs longer than the transfer to fill the path.
  slow-growth:
    topology.bottleneck.drop_packet: {uniform: [8, 30]}
    flows.download.duration: 6 s
    min_bdp: 200 packets
runs: 12
seed: 1
