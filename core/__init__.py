"""What all stages share: causes, errors, units, YAML with line numbers, tables and versioned files."""

from .causes import PAPER_CAUSES, SCORES, Cause
from .errors import InputError, TcplabError

__all__ = ["PAPER_CAUSES", "SCORES", "Cause", "InputError", "TcplabError"]
