"""CSV files as people and spreadsheets save them, and CSV that a spreadsheet opens safely."""

import lazy_loader

# Each name is imported on first use, so that a command that only writes tables does not load Arrow.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
