name: reference
description: Every cause on every kind of path, from 0.5 to 100 Mbit/s and from 1 to 400 ms.
include:
  - {scenario: changes, runs: 252}
  - {scenario: causes, runs: 500}
  - {scenario: policer, runs: 120}
  - {scenario: cw, runs: 120}
  - {scenario: app, runs: 120}
  - {scenario: early-drop, runs: 400}
  - {scenario: burst-shaper, runs: 200}
  - {scenario: lossy, runs: 180}
  - {scenario: jitter, runs: 300}
  - {scenario: ack-batches, runs: 300}
  - {scenario: return-path, runs: 90}
  - {scenario: background, runs: 300}
  - {scenario: deep-queue, runs: 150}
  - {scenario: web, runs: 150}
  - {scenario: video, runs: 180}
  - {scenario: stacks, runs: 540}
  - {scenario: capture-points, runs: 160}
  - {scenario: cellular, runs: 160}
  - {scenario: extremes, runs: 400}
  - {scenario: parking-lot, runs: 72}
  - {scenario: household, runs: 72}
seed: 4
