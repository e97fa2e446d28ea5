"""Phases: change points, candidates between them, a forest's vote on each, and the longest path.

After Granados et al., "Detecting Task Phases from Power Traces", PMBS 2016.
"""
