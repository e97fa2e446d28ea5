title: What a few measurements can prove
order: 11
minutes: 30
objectives:
  - give a loss rate with its uncertainty
  - say how many packets it takes to prove a target
  - explain why losses in bursts prove less than scattered ones
files:
  flows: qos.jsonl
questions:
  predict:
    - ask: None of 10 packets is lost. What is the upper probability of losing the next?
      answer: 2 / 12
      unit: "%"
      tolerance: 3 %
      theory: 16.7 %
      why: (0 + 2) / (10 + 2). The lower probability is 0, since nothing shows that this link ever loses a packet.
    - ask: What will the verdict on "loss under 1%" be for `brief`?
      answer: (flows | selectattr('case', 'eq', 'brief') | first).targets[0].verdict
      choices: [met, violated, undecided]
      theory: undecided
      why: A link that loses exactly 1% lets 300 packets in a row through once in twenty tries.
    - ask: And for `even`?
      answer: (flows | selectattr('case', 'eq', 'even') | first).targets[0].verdict
      choices: [met, violated, undecided]
      theory: violated
      why: About 120 losses, where the target allows 40, are far more than bad luck could bring.
    - ask: Which will have the wider interval?
      answer: >
        largest(even=(flows | selectattr('case', 'eq', 'even') | first).loss.design_effect,
        bursty=(flows | selectattr('case', 'eq', 'bursty') | first).loss.design_effect)
      choices: [even, bursty]
      theory: bursty
      why: Its 120 losses are only about 24 events, so the next run could well have a third more or fewer.
  counts:
    - ask: Raise `--trials` until the verdict is `met`. How many packets without a loss does that take?
      answer: "554"
      tolerance: 1 %
      why: The 10 that you had, and the 544 more that the command asks for. A target of 0.1% takes ten times as many.
  observe:
    - ask: What is the high end of the interval for the loss in `clean`?
      answer: (flows | selectattr('case', 'eq', 'clean') | first).loss.interval[1]
      unit: "%"
      tolerance: 5 %
      why: Not zero. Measurements can show that the loss is small, but never that there is none.
    - ask: How wide is the interval for the loss in `bursty`, from its low end to its high end?
      answer: >
        (flows | selectattr('case', 'eq', 'bursty') | first).loss.interval[1]
        - (flows | selectattr('case', 'eq', 'bursty') | first).loss.interval[0]
      unit: "%"
      tolerance: 5 %
      why: >
        Here {{ (flows | selectattr('case', 'eq', 'bursty') | first).loss.design_effect | number }} packets told as
        much as one independent packet would.
  explain:
    - ask: With counts, 554 clean packets were enough. For `brief`, tcplab asks for thousands more. Why?
      why: >
        A clean stretch does not show how losses would cluster. A link that loses 1% in bursts of five has only
        one burst in 500 packets, so a quiet stretch is five times as easy to come by.
    - ask: You watch the band, and stop measuring the first time that it says `met`. What is wrong with that?
      why: >
        Each look is another chance for luck to give the answer that you want, so you err far more often than
        once in twenty. Fix the number of packets first.
    - ask: A link loses exactly 1%. What will a very long measurement say about "loss under 1%"?
      why: >
        Nearly always `undecided`. The interval narrows, but around the target. Halving the distance between
        truth and target takes four times the packets.
