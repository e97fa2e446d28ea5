"""How names, numbers and gaps are spelt in tables."""

import re
import unicodedata

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-")
FORMULA = r"[=+\-@\t]"
MINUS = "\N{MINUS SIGN}"
NUMBER = re.compile(rf"[-+{MINUS}]?(\d[\d., ]*|[.,]\d+)([eE][-+]?\d+)?")


def column_name(title: str) -> str:
    """`Receiver Window` and `receiver-window` both give `receiver_window`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", title).casefold()).strip("_")


def squeezed(title: str) -> str:
    return column_name(title).replace("_", "")
