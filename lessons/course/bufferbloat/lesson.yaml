title: Bufferbloat
order: 4
minutes: 30
objectives:
  - compute the delay that a full queue adds
  - explain why a larger buffer brings delay and no goodput
  - say what active queue management changes
questions:
  predict:
    - ask: What will the download's highest RTT be in `deep`, when the queue is full?
      answer: deep.max_rtt
      unit: ms
      tolerance: 20 %
      theory: 524 ms
      why: 60 x 1514 bytes x 8 / 1.5 Mbit/s is 484 ms of waiting, on top of the path's 40 ms.
    - ask: And in `shallow`?
      answer: shallow.max_rtt
      unit: ms
      tolerance: 25 %
      theory: 121 ms
      why: 10 packets take 81 ms to send, on top of the path's 40 ms.
    - ask: Six times the buffer multiplies the download's goodput by what factor?
      answer: deep.goodput / shallow.goodput
      tolerance: 15 %
      theory: 1
      why: The link is busy all the time in both cases, and no buffer makes it faster.
  observe:
    - ask: What is the mean RTT of `chat` in `deep`?
      answer: deep.chat.rtt
      unit: ms
      why: It sends next to nothing itself, but waits behind the download's {{ deep.queue | size }}.
    - ask: What is the mean RTT of `chat` in `codel`?
      answer: codel.chat.rtt
      unit: ms
      why: The early drops keep cwnd near the BDP, so the queue holds only {{ codel.queue | size }} on average.
    - ask: In which case is the chat's RTT lowest?
      answer: smallest(shallow=shallow.chat.rtt, deep=deep.chat.rtt, codel=codel.chat.rtt)
      choices: [shallow, deep, codel]
      theory: codel
      why: And the download still gets {{ codel.goodput | rate }}, against {{ deep.goodput | rate }} in `deep`.
  explain:
    - ask: A page needs five round trips to load. How much longer does it take in `deep` than in `codel`?
      answer: 5 * (deep.chat.rtt - codel.chat.rtt)
      unit: s
      tolerance: 15 %
      why: 5 x ({{ deep.chat.rtt | duration }} - {{ codel.chat.rtt | duration }}), with the same link rate.
    - ask: CoDel drops packets although it has room for them. Why does that make the network better?
      why: >
        A loss is how the sender learns that the link is full. Told early, it slows down before a standing
        queue forms, and the free room is still there for a short burst.
