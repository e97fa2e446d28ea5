name: household
description: A network written out link by link. A laptop on Wi-Fi and a television share a home's line.
topology:
  kind: graph
  links:
    - {from: server, to: isp, rtt: 30 ms}
    - {from: cdn, to: isp, rtt: 5 ms}
    - {from: isp, to: home, rate: 12 Mbit/s, rtt: 10 ms, queue: 2 bdp, reverse: {rate: 2 Mbit/s}}
    - {from: home, to: laptop, rate: 30 Mbit/s, rtt: 2 ms, batch: 2 ms, reverse: {batch: 2 ms}}
    - {from: home, to: tv}
flows:
  - {name: download, from: server, to: laptop, start: 0.5 s, duration: 8 s}
  - {name: film, from: cdn, to: tv, count: 0}
vary:
  topology.links.0.rtt: {log_uniform: [5 ms, 60 ms]}
  flows.download.congestion_control: [reno, cubic, bbr]
cases:
  line-is-the-limit: {flows.download.expect: ub}
  wifi-is-the-limit: {flows.download.expect: ub, topology.links.3.rate: {uniform: [2 Mbit/s, 8 Mbit/s]}}
  television-is-on: {flows.download.expect: sb, flows.film.count: 2}
paths:
  household: {}
runs: 9
seed: 1
