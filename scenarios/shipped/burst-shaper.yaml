name: burst-shaper
description: Every cause behind a shaper that lets a burst through after it has been idle.
include:
  - scenario: causes
    name: burst-shaper
    runs: 20
    paths:
      burst-shaper: {topology.bottleneck.burst: {log_uniform: [4 kB, 200 kB]}}
