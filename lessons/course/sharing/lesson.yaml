title: Sharing and fairness
order: 5
minutes: 30
objectives:
  - predict a flow's share of a bottleneck
  - compute Jain's index of fairness
  - name two things that make sharing unfair
questions:
  predict:
    - ask: What goodput will the download get in `pair`?
      answer: pair.goodput
      unit: Mbit/s
      tolerance: 40 %
      theory: 1.43 Mbit/s
      why: About half of 2.87 Mbit/s. Its rival got {{ pair.rival.goodput | rate }}.
    - ask: And in `crowd`?
      answer: crowd.goodput
      unit: Mbit/s
      margin: 0.35
      theory: 0.72 Mbit/s
      why: About a quarter. TCP shares by connection, so a program that opens three takes three shares.
    - ask: Which flow will get more in `distant`?
      answer: largest(download=distant.goodput, rival=distant.rival.goodput)
      choices: {download: near, rival: [far, distant]}
      theory: download
      why: >
        A window grows once in each round trip, so the nearer flow recovers sooner from every loss:
        {{ distant.goodput | rate }} against {{ distant.rival.goodput | rate }}.
    - ask: What goodput will the download get in `stream`?
      answer: stream.goodput
      unit: Mbit/s
      tolerance: 25 %
      theory: 0.96 Mbit/s
      why: The video ignores its losses, and TCP takes what is left, about 1 Mbit/s.
  observe:
    - ask: Add up the goodputs of the two flows in `distant`. What do you get?
      answer: distant.goodput + distant.rival.goodput
      unit: Mbit/s
      theory: 2.85 Mbit/s
      why: The link is full. Being efficient and being fair are two different things.
    - ask: What is Jain's index for the two flows in `distant`?
      answer: fairness(distant.goodput, distant.rival.goodput)
      tolerance: 3 %
      why: In `pair` it is {{ fairness(pair.goodput, pair.rival.goodput) | number }}.
  explain:
    - ask: >
        What limits the download in `crowd`? Answer `sb` for a full link that it shares, or `cw` for a congestion
        window that stays small although the link has room.
      answer: crowd.cause
      choices: causes
      theory: sb
      why: Its window is small, but only because the link is full. A larger one would take from the others.
    - ask: You see only the download's own packets. What shows that others share its link?
      why: >
        Its RTT of {{ crowd.rtt | duration }} is far above the path's 30 ms, so a queue stands and the link is
        full. Yet its goodput is far below the link's rate, which back-to-back packets reveal.
