title: Policing against shaping
order: 8
minutes: 25
objectives:
  - tell a policer from a shaper by delay and loss
  - explain why a short speed test overrates a policed line
  - say why a small bucket gives less than the agreed rate
questions:
  predict:
    - ask: What goodput will `policed` settle at?
      answer: policed.goodput
      unit: Mbit/s
      tolerance: 20 %
      theory: 1.91 Mbit/s
      why: Once the bucket is empty, packets pass as fast as tokens arrive. `shaped` got {{ shaped.goodput | rate }}.
    - ask: Which will have the higher mean RTT?
      answer: largest(shaped=shaped.rtt, policed=policed.rtt)
      choices: {shaped: shaper, policed: policer}
      theory: shaped
      why: The shaper's queue adds up to 50 kB x 8 / 2 Mbit/s, or 200 ms. A policer delays nothing.
    - ask: Which will send more of its data again?
      answer: largest(shaped=shaped.resent, policed=policed.resent)
      choices: {shaped: shaper, policed: policer}
      theory: policed
      why: >
        {{ policed.resent | percent }} against {{ shaped.resent | percent }}. With no queue to absorb it, every
        attempt to go faster ends in loss at once.
  observe:
    - ask: What is the mean RTT of `policed`?
      answer: policed.rtt
      unit: ms
      tolerance: 20 %
      theory: 43 ms
      why: Hardly more than the empty path's 40 ms, against {{ shaped.rtt | duration }} behind the shaper.
    - ask: What share of the agreed 1.91 Mbit/s does `strict` get?
      answer: strict.goodput / 1910000
      unit: "%"
      margin: 2
      why: >
        TCP sends in bursts, of which this bucket passes two packets. While the sender waits to recover,
        the bucket is full and new tokens go to waste.
  explain:
    - ask: >
        A download starts fast, then settles at a steady rate with many losses, and its RTT never rises. Is that
        a `policer`, or a link that it fills (`ub`)?
      answer: policed.cause
      choices: causes
      theory: policer
      why: A full link shows a queue before it drops. Random loss would not spare the start.
    - ask: A speed test downloads 250 kB over the line of `policed`. What does it report, and why is that misleading?
      why: >
        The whole test fits in the bucket, so it never meets the policer and reports several Mbit/s, limited
        by slow start and the line. Any long download gets under 2 Mbit/s.
