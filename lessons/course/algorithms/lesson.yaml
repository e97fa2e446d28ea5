title: Reno, CUBIC and BBR
order: 7
minutes: 30
objectives:
  - recognise each congestion control by its window and its queue
  - say which one suffers from deep buffers, and which from random loss
questions:
  predict:
    - ask: What goodput will `cubic` reach on the clean link?
      answer: cubic.goodput
      unit: Mbit/s
      theory: 2.39 Mbit/s
      why: All three fill it. Reno got {{ reno.goodput | rate }} and BBR {{ bbr.goodput | rate }}.
    - ask: Which will have the lowest mean RTT on the clean link?
      answer: smallest(reno=reno.rtt, cubic=cubic.rtt, bbr=bbr.rtt)
      choices: [reno, cubic, bbr]
      theory: bbr
      why: Reno and CUBIC slow down only when the queue overflows. BBR tries to keep it empty.
    - ask: Which will have the highest goodput on the lossy link?
      answer: largest(reno=reno_lossy.goodput, cubic=cubic_lossy.goodput, bbr=bbr_lossy.goodput)
      choices: {reno: reno_lossy, cubic: cubic_lossy, bbr: bbr_lossy}
      theory: bbr
      why: Reno and CUBIC take each loss for congestion. BBR sees that the link still delivers at its full rate.
  observe:
    - ask: By how much does the mean RTT of `cubic` exceed the 100 ms of the empty path?
      answer: cubic.rtt - cubic.base_rtt
      unit: ms
      why: That is time in the queue. For BBR it is {{ (bbr.rtt - bbr.base_rtt) | duration }}.
    - ask: Divide the goodput of `bbr_lossy` by that of `cubic_lossy`. What do you get?
      answer: bbr_lossy.goodput / cubic_lossy.goodput
      why: >
        With windows of a few segments, CUBIC acts much like Reno: {{ cubic_lossy.goodput | rate }} and
        {{ reno_lossy.goodput | rate }}. Its fast growth pays only on paths with a large BDP.
  explain:
    - ask: >
        What limits `reno_lossy`? Answer `ub` for a link that it fills, or `cw` for a congestion window that stays
        small although the link has room.
      answer: reno_lossy.cause
      choices: causes
      theory: cw
      why: BBR gets {{ bbr_lossy.goodput | rate }} from the same path. A cause belongs to path and sender together.
    - ask: Near 10 s, the window of `bbr` falls to four segments for a moment, though nothing was lost. Why?
      why: >
        BBR needs the RTT of the empty path. If it has seen no new minimum for 10 s, it drains the queue to
        measure one.
    - ask: BBR wins both contests here. What has this experiment not tested?
      why: >
        Sharing, above all. A sender that ignores loss can crowd out those that heed it in a shallow queue,
        and cause many losses. And one path and one run of each are little evidence.
