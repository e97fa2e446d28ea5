title: The receive window and slow readers
order: 2
minutes: 25
objectives:
  - show from the windows that the receiver limits a transfer
  - tell a small window from a slow reader
  - say when a larger buffer helps
questions:
  predict:
    - ask: What goodput will `capped` reach?
      answer: capped.goodput
      unit: Mbit/s
      tolerance: 20 %
      theory: 1.6 Mbit/s
      why: 20 kB x 8 / 100 ms is 1.6 Mbit/s, less what is lost by sending whole segments only.
    - ask: What goodput will `slow` reach?
      answer: slow.goodput
      unit: Mbit/s
      tolerance: 20 %
      theory: 1 Mbit/s
      why: Once the buffer is full, data can enter it only as fast as the program takes data out.
    - ask: What goodput will `roomy` reach, with twice the buffer?
      answer: roomy.goodput
      unit: Mbit/s
      tolerance: 20 %
      theory: 1 Mbit/s
      why: The larger buffer takes longer to fill. After that the reader sets the pace, as before.
  observe:
    - ask: Which window is the smaller one in `capped`?
      answer: smallest(rwnd=capped.rwnd, cwnd=capped.cwnd)
      choices: {rwnd: [receive window, receiver window], cwnd: congestion window}
      theory: rwnd
      why: >
        On average rwnd is {{ capped.rwnd | size }} and cwnd {{ capped.cwnd | size }}. The flight of
        {{ capped.flight | size }} follows the smaller.
    - ask: What is the mean RTT of `capped`?
      answer: capped.rtt
      unit: ms
      tolerance: 12 %
      theory: 104 ms
      why: It stays near the 100 ms of the empty path. No queue builds, so the link has room.
    - ask: How much data has `slow` in flight, on average?
      answer: slow.flight
      unit: kB
      tolerance: 20 %
      why: >
        Goodput x RTT, although the buffer is far larger. The rest of it holds data that waits to be read. The
        RTT is {{ slow.rtt | duration }} with no queue, because a full receiver holds its acknowledgments back.
  explain:
    - ask: In which case would doubling the window or buffer raise the goodput?
      answer: "'capped' if roomy.goodput < 1.3 * slow.goodput else 'slow'"
      choices: [capped, slow]
      theory: capped
      why: >
        `roomy` shows that it does nothing for a slow reader: {{ roomy.goodput | rate }} against
        {{ slow.goodput | rate }}.
    - ask: You see only the advertised window over time. How do you tell a small window from a slow reader?
      why: >
        A small window is a flat line. A slow reader's window starts wide, shrinks as the buffer fills, and
        then jumps up and down as the program reads. If it reads seldom, the window falls to zero.
