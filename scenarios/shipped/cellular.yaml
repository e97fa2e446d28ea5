name: cellular
description: Every cause on a link whose rate is replayed from a trace.
include:
  - scenario: causes
    name: cellular
    runs: 20
    paths:
      # Both traces are made up: a rate that wanders by a random factor every 100 ms.
      trace:
        topology.bottleneck.rate: null
        topology.bottleneck.trace: {choice: [cellular-calm.trace, cellular-rough.trace]}
        topology.bottleneck.reverse.rate: 5 Mbit/s
