"""The cause of each flow in a capture, with its evidence and what to change."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
