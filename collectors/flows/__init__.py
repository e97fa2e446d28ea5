"""From TCP segments to each flow's packets as its sender saw them."""
