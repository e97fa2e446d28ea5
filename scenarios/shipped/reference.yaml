name: reference
description: Every cause on every kind of path, from 0.5 to 100 Mbit/s and from 1 to 400 ms.
include:
  - {scenario: changes, runs: 252}
  - {scenario: causes, runs: 900}
  - {scenario: policer, runs: 150}
  - {scenario: cw, runs: 120}
  - {scenario: app, runs: 240}
  - {scenario: early-drop, runs: 480}
  - {scenario: burst-shaper, runs: 200}
  - {scenario: lossy, runs: 240}
  - {scenario: jitter, runs: 400}
  - {scenario: ack-batches, runs: 400}
  - {scenario: return-path, runs: 90}
  - {scenario: background, runs: 400}
  - {scenario: deep-queue, runs: 180}
  - {scenario: web, runs: 210}
  - {scenario: video, runs: 300}
  - {scenario: stacks, runs: 660}
  - {scenario: capture-points, runs: 160}
  - {scenario: cellular, runs: 200}
  - {scenario: extremes, runs: 400}
  - {scenario: parking-lot, runs: 72}
  - {scenario: household, runs: 72}
seed: 4
