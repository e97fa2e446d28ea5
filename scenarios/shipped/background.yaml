name: background
description: Every cause beside light traffic that is not the limit.
include:
  - scenario: causes
    name: background
    runs: 20
    paths:
      background-udp: {flows.trickle.count: 1, flows.trickle.rate: {uniform: [2 %, 13 %]}}
      background-web: {flows.browsing.count: 1, flows.browsing.think_time: {uniform: [0.8 s, 2 s]}}
