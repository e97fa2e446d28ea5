name: wide
description: What real captures hold beyond the textbook cases. The shipped diagnoser trains on it, with `reference`.
include:
  - {scenario: wide-chunks}
  - {scenario: wide-hosts}
  - {scenario: wide-old}
  - {scenario: wide-stalls}
  - {scenario: wide-extremes}
  - {scenario: wide-mixed}
  - {scenario: wide-writers}
  - {scenario: wide-losses}
seed: 5
