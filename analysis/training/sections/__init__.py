"""The parts of the report: each a module that computes and draws, and an HTML fragment of the same name."""
