title: Send buffers and application limits
order: 3
minutes: 25
objectives:
  - recognise a transfer that its own sender holds back
  - tell a small send buffer from a slow application by changing the round-trip time
questions:
  predict:
    - ask: What goodput will `paced` reach?
      answer: paced.goodput
      unit: Mbit/s
      theory: 1.2 Mbit/s
      why: TCP cannot deliver more than the application writes.
    - ask: Halving the RTT multiplies the goodput of `paced` by what factor?
      answer: paced_near.goodput / paced.goodput
      theory: 1
      why: The application writes no faster because the receiver is nearer.
    - ask: Halving the RTT multiplies the goodput of `tight` by what factor?
      answer: tight_near.goodput / tight.goodput
      tolerance: 25 %
      theory: 2
      why: >
        The same buffer is emptied about twice as often. The run went from {{ tight.goodput | rate }} to
        {{ tight_near.goodput | rate }}.
  observe:
    - ask: How much data has `tight` in flight, on average?
      answer: tight.flight
      unit: kB
      tolerance: 15 %
      why: >
        It is less than the buffer's 32 kB. Linux charges its bookkeeping to the buffer, and wakes the writer
        only when a third is free.
    - ask: How large is the receiver's window (rwnd) in `tight`, on average?
      answer: tight.rwnd
      unit: kB
      tolerance: 15 %
      why: It is well above the flight of {{ tight.flight | size }}, which clears the receiver of blame.
    - ask: Divide the flight of `paced` by that of `paced_near`. What do you get?
      answer: paced.flight / paced_near.flight
      tolerance: 20 %
      theory: 1.9
      why: Flight = goodput x RTT. Here the goodput is fixed, so the flight follows the RTT.
  explain:
    - ask: >
        A backup runs at 40 Mbit/s to a server 20 ms away, and at 10 Mbit/s to one 80 ms away. Nothing is lost,
        and the receivers' windows are wide open. What is the likely cause?
      answer: "'sndbuf' if tight_near.goodput / tight.goodput > paced_near.goodput / paced.goodput else 'app'"
      choices: {sndbuf: send buffer, app: application}
      theory: sndbuf
      why: Both have 100 kB in flight. A fixed flight points to a buffer, and a fixed rate to the application.
    - ask: Linux grows a send buffer by itself unless the program sets SO_SNDBUF. Why can setting it do harm?
      why: >
        A size that was generous on the programmer's own network is below the BDP of a longer or faster path,
        and setting it switches off the tuning that would have found the right size.
