name: paper
description: The four causes of Weiss's study, over 2-50 Mbit/s, 10-150 ms and queues of 0.25-4 BDP.
include:
  - {scenario: ub, runs: 180}
  - {scenario: sb, runs: 180}
  - {scenario: rw, runs: 180}
  - {scenario: cw, runs: 180}
seed: 2019
