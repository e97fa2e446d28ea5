name: changes-test
description: Runs for measuring phases. No model is trained on them.
include:
  - {scenario: changes, runs: 126}
  # Single causes, for long enough to tempt a false change.
  - {scenario: ub, runs: 18, vary: &lasting {
      topology.bottleneck.rate: {log_uniform: [2 Mbit/s, 15 Mbit/s]},
      flows.download.duration: {log_uniform: [8 s, 40 s]},
      capture: {choice: [[receiver]]}}}
  - {scenario: sb, runs: 18, vary: *lasting}
  - {scenario: rw, runs: 18, vary: *lasting}
  - {scenario: cw, runs: 18, vary: *lasting, cases: {heavy-loss: {}, light-loss: {}}}
  - {scenario: app, runs: 18, vary: *lasting}
  - {scenario: sndbuf, runs: 18, vary: *lasting}
  - {scenario: policer, runs: 18, vary: *lasting}
seed: 7008
