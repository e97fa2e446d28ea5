name: demo
description: A small version of the campaign 'paper', with the two limits at the sending host as well.
include:
  - {scenario: ub, runs: 48, vary: &modest {topology.bottleneck.rate: {log_uniform: [2 Mbit/s, 25 Mbit/s]}}}
  - {scenario: sb, runs: 48, vary: *modest}
  - {scenario: rw, runs: 54, vary: *modest}
  - {scenario: cw, runs: 48, vary: *modest}
  - {scenario: app, runs: 18, vary: *modest}
  - {scenario: sndbuf, runs: 18, vary: *modest}
seed: 7
