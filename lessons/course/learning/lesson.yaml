title: Learning a tree and evaluating it honestly
order: 10
minutes: 40
objectives:
  - tell training accuracy from accuracy on unseen runs
  - judge a result by its baseline and its interval
  - say what a test on lab data does not show
files:
  report: report/metrics.json
questions:
  predict:
    - ask: What accuracy will the majority baseline get?
      answer: report.majority.accuracy
      unit: "%"
      margin: 15
      theory: 25 %
      why: About a quarter, since four causes are about equally common. Runs with an unclear cause are left out.
    - ask: A tree may grow until each leaf holds one cause. What will its training accuracy be?
      answer: report.cart.depth_curve.training[-1]
      unit: "%"
      tolerance: 3 %
      theory: 100 %
      why: It can give every transfer a leaf of its own, even if the labels are random. So this proves nothing.
  observe:
    - ask: What is the cross-validated accuracy of `cart`?
      answer: report.cart.accuracy
      unit: "%"
      tolerance: 2 %
      why: Its training accuracy is {{ report.cart.training_accuracy | percent }}.
    - ask: What is the low end of its interval?
      answer: report.cart.interval[0]
      unit: "%"
      tolerance: 2 %
      why: >
        With {{ report.cart.rows }} transfers, each one is worth {{ (1 / report.cart.rows) | percent }}. Halving
        an interval takes four times the runs.
    - ask: What depth did CART choose?
      answer: report.cart.depth
      tolerance: 0 %
      why: Deeper trees fit the training runs better, and the hidden runs no better.
    - ask: Do the intervals of `cart` and `extra_trees` overlap?
      answer: >
        'yes' if max(report.cart.interval[0], report.extra_trees.interval[0])
        <= min(report.cart.interval[1], report.extra_trees.interval[1]) else 'no'
      choices: ["yes", "no"]
      theory: "yes"
      why: >
        {{ report.extra_trees.accuracy | percent }} against {{ report.cart.accuracy | percent }} is weak
        evidence on so few runs. Another seed may reverse the order.
  explain:
    - ask: >
        To get more data, you cut each download into ten pieces and hide pieces at random. The accuracy jumps.
        Why should nobody believe it?
      why: >
        Pieces of one run are near copies, so each hidden piece has a twin among the training data. The test
        then measures memory. Hide whole runs.
    - ask: You try thirty settings and report the best cross-validated accuracy. What is wrong, and what is the remedy?
      why: >
        The best of thirty noisy figures is partly luck, and the hidden runs have steered the choice. Choose
        inside each training fold, as tcplab does for the depth, or keep fresh runs for one last test.
    - ask: Would you trust this model on a BBR download over Wi-Fi? How would you find out?
      why: >
        Not yet, since it has seen neither. Cross-validation speaks only of runs like these. Test on conditions
        left out of training, as the report does for each congestion control, and then on real captures.
