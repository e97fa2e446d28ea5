title: Writing a decision tree and tuning it
order: 9
minutes: 40
objectives:
  - read a confusion matrix and the distributions of scores
  - write rules that tell four causes apart
  - say what tuning thresholds can mend, and what it cannot
files:
  first: first/metrics.json
  mine: mine/metrics.json
questions:
  predict:
    - ask: Which of `ub`, `sb`, `rw` and `cw` will `first-tree.yaml` never get right?
      answer: "'cw' if first.handcrafted.tests | length == 2 else 'edited'"
      choices: causes
      theory: cw
      why: No leaf names it, so no choice of numbers can help.
    - ask: If it gets all the others right, what will its accuracy be?
      answer: first.handcrafted.accuracy
      unit: "%"
      tolerance: 20 %
      theory: 75 %
      why: Three causes of four, each about equally common.
  observe:
    - ask: What accuracy does `majority` get, which always answers the commonest cause?
      answer: first.majority.accuracy
      unit: "%"
      margin: 2
      why: An accuracy means something only beside this baseline.
    - ask: Which score tells `sb` from `cw` best, and what in the network makes it so?
      why: >
        rtt. On a full link a queue stands, so the mean RTT is well above the least. Under random loss the
        link has room, and the score stays near 1. Both lose packets, so retransmission helps little.
  tune:
    - ask: Does your own tree (`handcrafted` in the last table) now reach an accuracy of 0.85?
      answer: "'yes' if mine.handcrafted.accuracy >= 0.85 else 'no'"
      choices: ["yes", "no"]
      why: >
        Yours reaches {{ mine.handcrafted.accuracy | percent }}. The test rtt > 1.1 is a good start.
    - ask: What accuracy does the tuned tree (`genetic`) get?
      answer: mine.genetic.accuracy
      unit: "%"
      tolerance: 2 %
      why: >
        It is measured on runs that the search did not see. On those that it saw, it gets
        {{ mine.genetic.training_accuracy | percent }}.
    - ask: What number did the search choose for the first test in `mine/models/genetic.yaml`?
      answer: mine.genetic.thresholds[0]
      margin: 0.01
      why: Any number in the gap between two causes does equally well here, though not on other data.
  explain:
    - ask: A tuned tree can do worse on unseen runs than the one that you wrote. How so?
      why: >
        The search sees a few dozen transfers, and is content with a threshold at the very edge of a gap. Your
        numbers also rest on what you know about TCP.
    - ask: Name a transfer that your tree would get wrong, however well it is tuned.
      why: >
        Any whose cause has no leaf, such as a slow application or a policer. Or one that fills a deep shared
        queue until its receiver's window is full too, which the tree would call rw.
