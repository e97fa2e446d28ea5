title: The bandwidth-delay product
order: 1
minutes: 20
objectives:
  - compute the window that fills a path
  - predict goodput from a window and a round-trip time
  - say where the data goes when the window is larger than the path
questions:
  predict:
    - ask: What is the BDP of the path with an RTT of 120 ms?
      answer: small.link_rate * small.base_rtt / 8
      unit: kB
      tolerance: 5 %
      theory: 60 kB
      why: >
        {{ small.link_rate | rate }} x {{ small.base_rtt | duration }}, divided by 8 bits for each byte.
    - ask: What goodput will `medium` reach?
      answer: medium.goodput
      unit: Mbit/s
      tolerance: 15 %
      theory: 2 Mbit/s
      why: >
        30 kB x 8 / 120 ms is 2 Mbit/s. The run gives a little less, because only whole segments are sent,
        and sending them adds a few milliseconds to the RTT.
    - ask: What goodput will `far` reach?
      answer: far.goodput
      unit: Mbit/s
      tolerance: 15 %
      theory: 1 Mbit/s
      why: The same window takes twice as long to come back, so the goodput halves.
    - ask: What goodput will `large` reach?
      answer: large.goodput
      unit: Mbit/s
      theory: 3.83 Mbit/s
      why: The window would allow 6 Mbit/s, but the link carries only 4 Mbit/s x 1448 / 1514.
  observe:
    - ask: What is the mean RTT of `large`?
      answer: large.rtt
      unit: ms
      theory: 188 ms
      why: >
        Window / RTT must still equal the goodput. Since the goodput cannot rise, the RTT does.
    - ask: How much data waits in the queue of `large`, on average?
      answer: large.queue
      unit: kB
      tolerance: 20 %
      theory: 32 kB
      why: The path holds one BDP. The rest of the window, about 90 - 60 kB, waits at the bottleneck.
  explain:
    - ask: What limits `large`? Answer `rw` for the receiver's window, or `ub` for a bottleneck that it fills alone.
      answer: large.cause
      choices: causes
      theory: ub
      why: >
        Its window is full too, but a larger one would only lengthen the queue. A cause is the limit whose
        lifting would raise the goodput.
    - ask: >
        A colleague copies files over a link of 1 Gbit/s with an RTT of 100 ms and a window of 64 kB, and wants
        to buy a faster link. What do you advise, with numbers?
      why: >
        The window allows 64 kB x 8 / 100 ms, about 5 Mbit/s, on any link. Filling the present one takes a
        window of 12.5 MB, so raise the socket buffers and keep the money.
