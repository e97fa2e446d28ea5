"""Pictures of lab runs: one run on a time axis, and the runs of a sweep side by side."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
