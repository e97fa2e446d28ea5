title: Random loss and the Mathis law
order: 6
minutes: 30
objectives:
  - predict Reno's goodput from the loss rate and the round-trip time
  - tell random loss from congestion
  - say why a faster link does not help
questions:
  predict:
    - ask: What goodput will `light` reach?
      answer: light.goodput
      unit: Mbit/s
      tolerance: 25 %
      margin: 1
      theory: 2.04 Mbit/s
      why: The law gives 11,584 bits / 0.08 s x 1.22 / sqrt(0.0075), or 2.04 Mbit/s, a tenth of the link.
    - ask: What goodput will `heavy` reach, with four times the loss?
      answer: heavy.goodput
      unit: Mbit/s
      tolerance: 25 %
      margin: 0.5
      theory: 1.02 Mbit/s
      why: Four times the loss halves the goodput, to 1.02 Mbit/s by the law.
    - ask: What goodput will `faster` reach, on four times the link?
      answer: faster.goodput
      unit: Mbit/s
      tolerance: 25 %
      margin: 0.5
      theory: 1.02 Mbit/s
      why: The link's rate is not in the law at all. Any difference from `heavy` is chance.
    - ask: What goodput will `near` reach?
      answer: near.goodput
      unit: Mbit/s
      tolerance: 25 %
      margin: 1
      theory: 2.04 Mbit/s
      why: The window is as large as in `heavy`, and is sent twice as often.
  observe:
    - ask: What share of its data did `heavy` send again?
      answer: heavy.resent
      unit: "%"
      why: About what the link lost. So the harm is not the resending, but the small window after each loss.
    - ask: Take that share as p, with the goodput and mean RTT of `heavy`. What constant do they give in place of 1.22?
      answer: heavy.goodput * heavy.rtt * sqrt(heavy.resent) / 11584
      tolerance: 10 %
      why: >
        Goodput x RTT x sqrt(p) / MSS. Timeouts lower it; losses that fall in one round trip and cost only
        one halving raise it.
  explain:
    - ask: >
        What limits `heavy`? Answer `sb` for a full link that it shares, or `cw` for a congestion window that
        stays small although the link has room.
      answer: heavy.cause
      choices: causes
      theory: cw
      why: >
        Its RTT of {{ heavy.rtt | duration }} is that of the empty path. Losses from congestion come with a queue.
    - ask: What loss rate could Reno bear if it is to reach 10 Gbit/s with an RTT of 80 ms? Is that realistic?
      why: >
        p = (1.22 x 11,584 / (0.08 x 10^10))^2, about 3 in 10 billion packets, or one loss an hour. Few paths
        are so clean, which is why CUBIC and BBR were made.
