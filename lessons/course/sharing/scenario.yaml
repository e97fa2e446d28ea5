# A download meets other traffic at its bottleneck. RED drops at random, so that no flow is locked out.
name: sharing
topology:
  bottleneck: {rate: 3 Mbit/s, rtt: 30 ms, queue: 30 packets, discipline: red}
flows:
  - {name: download, duration: 18 s, congestion_control: reno}
  - {name: rival, from: sender2, to: receiver2, congestion_control: reno}
  - {name: video, kind: udp, from: sender2, to: receiver2, rate: 2 Mbit/s, count: 0}
cases:
  pair: {}
  crowd: {flows.rival.count: 3}
  distant: {topology.access2.rtt: 200 ms}
  stream: {flows.rival.count: 0, flows.video.count: 1}
